/// \file
/// \brief The outcome of an operation.
#pragma once

#include <string>

namespace tidepool {

enum class Status { kOk, kPageFull, kCorrupt };
std::string Describe(Status status);

}  // namespace tidepool
