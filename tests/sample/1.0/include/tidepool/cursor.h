/// \file
/// \brief A position in a query's result.
#pragma once

#include "tidepool/query.h"
#include "tidepool/sample.h"

namespace tidepool {

struct Query;
struct Cursor {
  const Query* query;
  const Sample *next, *end;
};

}  // namespace tidepool
