/// \file
/// \brief Measurements in order of time.
#pragma once

#include <vector>
#include "tidepool/sample.h"

namespace tidepool {

using Series = std::vector<Sample>;

}  // namespace tidepool
