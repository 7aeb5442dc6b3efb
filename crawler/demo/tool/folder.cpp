#include <tidepool/options.h>

std::string FolderOf(const tidepool::Options& options) {
  const auto& [folder, codec] = options;
  return folder;
}
