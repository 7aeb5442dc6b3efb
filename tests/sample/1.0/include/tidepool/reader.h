/// \file
/// \brief Reads samples back.
#pragma once

#include "tidepool/cursor.h"
#include "tidepool/series.h"

namespace tidepool {

Series ReadAll(Cursor cursor);

}  // namespace tidepool
