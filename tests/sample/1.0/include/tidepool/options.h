/// \file
/// \brief How a store is opened.
#pragma once

#include <string>
#include "tidepool/codec.h"

namespace tidepool {

struct Options {
  std::string folder;
  const Codec* codec = nullptr;
};

}  // namespace tidepool
