/// \file
/// \brief Prints whether a store opens.

#include <iostream>
#include "tidepool/tidepool.h"

int main(int, char** argv) {
  std::cout << tidepool::Describe(tidepool::Store().Open({argv[1]})) << '\n';
}
