#include <string>
#include <vector>

#include <fmt/format.h>

namespace {

std::string join(const std::vector<std::string>& tags) {
  return tags.empty() ? "" : fmt::format("{} and {} more", tags[0], tags.size() - 1);
}

}  // namespace

std::string Tags(const std::vector<std::string>& tags) { return join(tags); }

std::string Codes(const std::vector<int>& codes) {
  using namespace fmt;
  return to_string(fmt::join(codes, "/"));  //! fmt::join
}
