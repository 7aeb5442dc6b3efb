#pragma once

#include <string>

#include <tidepool/csv.h>

inline std::string Report(const tidepool::Series& series) {
  return "time,level\n" + tidepool::ToCsv(series);
}
