/// \file
/// \brief Stores the gaps between times.
#pragma once

#include "tidepool/codec.h"

namespace tidepool {

struct DeltaCodec : Codec {
  std::string Encode(const Series& series) const override;
};

}  // namespace tidepool
