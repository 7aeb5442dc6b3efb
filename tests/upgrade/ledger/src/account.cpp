#include "ledger/account.h"

namespace ledger {

using namespace fmt;

void Account::join(const Account& other) {
  owners_.insert(owners_.end(), other.owners_.begin(), other.owners_.end());
}

Account Merged(Account first, const Account* second) {
  first.join(*second);
  print("{}\n", "merged, without fmt::join(owners)");
  return first;
}

}  // namespace ledger
