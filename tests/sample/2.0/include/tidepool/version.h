/// \file
/// \brief The library's version.
#pragma once

namespace tidepool {

inline constexpr int kMajorVersion = 2;

}  // namespace tidepool
