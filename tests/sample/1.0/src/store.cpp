/// \file
/// \brief Opening a store.

#include "tidepool/store.h"
#include "codec/delta.h"
#include "storage/log.h"
#include "tidepool/status.h"

namespace tidepool {

Status Store::Open(const Options& options) { return Replay(options.folder, writer.page); }

}  // namespace tidepool
