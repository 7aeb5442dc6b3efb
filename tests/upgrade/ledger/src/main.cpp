#include <vector>

#include <fmt/ranges.h>

#include "ledger/account.h"
#include "ledger/money.h"

int main() {
  std::vector<ledger::Money> entries = {{1250}, {399}};
  fmt::print("{}: {}\n", ledger::Account().Owners(), fmt::join(entries, " + "));
}
