// Doxygen does not read *.tcc, so the site does not list this header.
#pragma once

inline std::uint64_t tidepool::ZigZag(std::int64_t n) {
  return (std::uint64_t(n) << 1) ^ (n >> 63);
}
