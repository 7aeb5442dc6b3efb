#include <fmt/format.h>

const int kColumns[] = {1, 2, 3};
const auto kHeading = fmt::to_string(fmt::join(kColumns, "|"));  //! fmt::join
