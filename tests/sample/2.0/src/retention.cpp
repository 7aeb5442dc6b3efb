/// \file
/// \brief Expiring samples.

#include "tidepool/retention.h"

namespace tidepool {

bool Retention::HasExpired(Timestamp time, Timestamp now) const { return now - time > max_age; }

}  // namespace tidepool
