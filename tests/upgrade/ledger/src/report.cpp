/* Der Kontoauszug für einen Monat. */
#include <string>
#include <vector>

#include "log.h"

namespace ledger {

std::string Days(const std::vector<int>& days) {
  LEDGER_LOG("{} days\n", days.size());
  return text::format("{}", text::join(days, ", "));  //! fmt::join
}

}  // namespace ledger
