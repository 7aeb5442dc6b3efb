/// \file
/// \brief Writing.

#include "tidepool/writer.h"
#include "storage/log.h"

namespace tidepool {

Status Writer::Append(Sample sample) { return page.Add(sample) ? Status::kOk : Status::kPageFull; }

}  // namespace tidepool
