// Amounts in cents, shown as in "12,50 €".
#ifndef LEDGER_MONEY_H
#define LEDGER_MONEY_H

#include <string>

#include <fmt/format.h>

namespace ledger {

struct Money {
  long cents;
};

}  // namespace ledger

namespace fmt {

inline std::string euros(long cents) {
  long parts[] = {cents / 100, cents % 100};
  return format("{:02} €", join(parts, ","));  //! fmt::join
}

template <>
struct formatter<ledger::Money> : formatter<string_view> {
  auto format(ledger::Money money, format_context& context) const {
    return formatter<string_view>::format(euros(money.cents), context);
  }
};

}  // namespace fmt

#endif
