/// \file
/// \brief Reading.

#include "tidepool/reader.h"
#include "storage/page.h"

namespace tidepool {

Series ReadAll(Cursor cursor) { return Series(cursor.next, cursor.end); }

}  // namespace tidepool
