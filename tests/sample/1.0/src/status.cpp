/// \file
/// \brief Words for each status.

#include "tidepool/status.h"

namespace tidepool {

std::string Describe(Status status) { return status == Status::kOk ? "ok" : "failed"; }

}  // namespace tidepool
