#pragma once

#include <fmt/format.h>

namespace text = fmt;

#define LEDGER_LOG(...) text::print(stderr, __VA_ARGS__)
