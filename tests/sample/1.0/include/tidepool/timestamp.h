/// \file
/// \brief Points in time.
#pragma once

#include <chrono>

namespace tidepool {

using Timestamp = std::chrono::milliseconds;

}  // namespace tidepool
