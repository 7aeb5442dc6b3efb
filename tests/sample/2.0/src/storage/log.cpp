/// \file
/// \brief Replaying the log.

#include "log.h"
#include "base/checksum.h"

namespace tidepool {

Status Replay(const std::string& record, Page&) {
  return Checksum(record) % 256 == 0 ? Status::kOk : Status::kCorrupt;
}

}  // namespace tidepool
