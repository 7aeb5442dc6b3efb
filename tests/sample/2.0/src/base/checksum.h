/// \file
/// \brief Guards the log against torn writes.
#pragma once

#include <numeric>
#include <string>

namespace tidepool {

inline unsigned Checksum(const std::string& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), 0u);
}

}  // namespace tidepool
