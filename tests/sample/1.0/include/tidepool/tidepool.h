/// \file
/// \brief The whole public interface.
#pragma once

#include "tidepool/query.h"
#include "tidepool/store.h"
#include "tidepool/version.h"
