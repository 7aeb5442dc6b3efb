/// \file
/// \brief Looking up.

#include "tidepool/query.h"

namespace tidepool {

bool Query::Covers(Timestamp time) const { return from <= time && time < to; }

}  // namespace tidepool
