/// \file
/// \brief Delta encoding.

#include "delta.h"
#include "util.h"

namespace tidepool {

std::string DeltaCodec::Encode(const Series& series) const {
  std::string out;
  Timestamp last{};
  for (const Sample& sample : series) {
    out += std::to_string(ZigZag((sample.time - last).count())) + ' ';
    last = sample.time;
  }
  return out;
}

}  // namespace tidepool
