/// \file
/// \brief Filling a page.

#include "page.h"
#include "util.h"

namespace tidepool {

bool Page::Add(Sample sample) {
  if (RoomLeft(samples.size()) == 0) return false;
  samples.push_back(sample);
  return true;
}

}  // namespace tidepool
