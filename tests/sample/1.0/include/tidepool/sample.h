/// \file
/// \brief One measurement.
#pragma once

#include "tidepool/timestamp.h"

namespace tidepool {

struct Sample {
  Timestamp time;
  double value;
};

}  // namespace tidepool
