/// \file
/// \brief Page arithmetic.
#pragma once

#include "page_layout.h"

namespace tidepool {

inline std::size_t RoomLeft(std::size_t used) { return kSamplesPerPage - used; }

}  // namespace tidepool
