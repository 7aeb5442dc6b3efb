/// \file
/// \brief The write-ahead log.
#pragma once

#include "page.h"
#include "tidepool/status.h"

namespace tidepool {

Status Replay(const std::string& record, Page& page);

}  // namespace tidepool
