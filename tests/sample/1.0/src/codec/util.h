/// \file
/// \brief Integer packing.
#pragma once

#include <cstdint>

namespace tidepool {

inline std::uint64_t ZigZag(std::int64_t n);

}  // namespace tidepool

#include "zigzag.tcc"
