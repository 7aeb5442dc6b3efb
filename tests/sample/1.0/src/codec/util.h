/// \file
/// \brief Integer packing.
#pragma once

#include <cstdint>

namespace tidepool {

inline std::uint64_t ZigZag(std::int64_t n) { return (std::uint64_t(n) << 1) ^ (n >> 63); }

}  // namespace tidepool
