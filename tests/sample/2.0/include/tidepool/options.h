/// \file
/// \brief How a store is opened.
#pragma once

#include <optional>
#include <string>
#include "tidepool/codec.h"
#include "tidepool/retention.h"

namespace tidepool {

struct Options {
  std::string folder;
  const Codec* codec = nullptr;
  std::optional<Retention> retention = {};
};

}  // namespace tidepool
