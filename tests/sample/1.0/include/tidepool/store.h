/// \file
/// \brief A database of series.
#pragma once

#include "tidepool/options.h"
#include "tidepool/reader.h"
#include "tidepool/status.h"
#include "tidepool/writer.h"

namespace tidepool {

struct Store {
  Status Open(const Options& options);
  Writer writer;
};

}  // namespace tidepool
