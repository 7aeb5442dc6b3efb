/// \file
/// \brief Filling a page.

#include "page.h"
#include "util.h"
#ifdef TIDEPOOL_COMPRESS_PAGES
#include "codec/delta.h"
#endif

namespace tidepool {

bool Page::Add(Sample sample) {
  if (RoomLeft(samples.size()) == 0) return false;
  samples.push_back(sample);
  return true;
}

#ifdef TIDEPOOL_COMPRESS_PAGES
std::string Compress(const Page& page) { return DeltaCodec().Encode(page.samples); }
#endif

}  // namespace tidepool
