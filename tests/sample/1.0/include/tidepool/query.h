/// \file
/// \brief A range of time to look up.
#pragma once

#include "tidepool/cursor.h"
#include "tidepool/timestamp.h"

namespace tidepool {

struct Cursor;
struct Query {
  Timestamp from, to;
  bool Covers(Timestamp time) const { return from <= time && time < to; }
};

}  // namespace tidepool
