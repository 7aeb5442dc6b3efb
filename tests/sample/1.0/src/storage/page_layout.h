/// \file
/// \brief How a page lies on disk.
#pragma once

#include <cstddef>

namespace tidepool {

inline constexpr std::size_t kSamplesPerPage = 256;

}  // namespace tidepool
