#include <iostream>

#include <tidepool/store.h>

#include "report.h"

int main() {
  tidepool::Store store;
  store.Open({"tides"});
  tidepool::Series series = tidepool::ReadAll({});
  std::cout << Report(series);
}
