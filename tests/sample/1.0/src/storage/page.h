/// \file
/// \brief A block of samples.
#pragma once

#include "page_layout.h"
#include "tidepool/series.h"

namespace tidepool {

struct Page {
  bool Add(Sample sample);
  Series samples;
};

}  // namespace tidepool
