#include <string>
#include <vector>

#include "ledger/money.h"

using namespace fmt;

std::string Totals(const std::vector<ledger::Money>& totals) {
#if 0
  return format("{}", join(totals, ";"));
#endif
  return format("{}", totals.back());
}
