/// \file
/// \brief The library's version.
#pragma once

namespace tidepool {

inline constexpr int kMajorVersion = 1;

}  // namespace tidepool
