/// \file
/// \brief Compression of a series.
#pragma once

#include <string>
#include "tidepool/series.h"

namespace tidepool {

struct Codec {
  virtual ~Codec() = default;
  virtual std::string Encode(const Series& series) const = 0;
};

}  // namespace tidepool
