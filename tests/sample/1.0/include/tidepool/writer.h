/// \file
/// \brief Appends samples. It holds a page by value, and so exposes that private type.
#pragma once

#include "storage/page.h"
#include "tidepool/sample.h"
#include "tidepool/status.h"

namespace tidepool {

struct Writer {
  Status Append(Sample sample);
  Page page;
};

}  // namespace tidepool
