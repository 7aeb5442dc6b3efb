/// \file
/// \brief How long samples are kept.
#pragma once

#include "tidepool/timestamp.h"

namespace tidepool {

struct Retention {
  Timestamp max_age;
  bool HasExpired(Timestamp time, Timestamp now) const;
};

}  // namespace tidepool
