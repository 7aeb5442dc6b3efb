#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

namespace ledger {

class Account {
 public:
  // Not fmt::join: it merges two accounts.
  void join(const Account& other);
  std::string Owners() const { return fmt::to_string(fmt::join(owners_, " & ")); }  //! fmt::join

 private:
  std::vector<std::string> owners_;
};

}  // namespace ledger
