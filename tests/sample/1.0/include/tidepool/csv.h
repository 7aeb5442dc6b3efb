/// \file
/// \brief A series as text.
#pragma once

#include <string>
#include "tidepool/series.h"

namespace tidepool {

inline std::string ToCsv(const Series& series) {
  std::string text;
  for (const Sample& sample : series) {
    text += std::to_string(sample.time.count()) + ',' + std::to_string(sample.value) + '\n';
  }
  return text;
}

}  // namespace tidepool
