// Its hot line would be markup in a page, and one of its names is too long for a table.
#include <map>
#include <string>
#include <vector>

#include "burn.h"

// The tests rename its symbol.
extern "C" KEEP void evil() {
  for (const double end = thread_cpu_seconds() + 0.6; thread_cpu_seconds() < end;) {
    for (int i = 0; i < 200000; i++) sink = sink * 1.0000000001;  // </script><b id="bold">&amp;
  }
}

template <class Table>
KEEP void with_a_long_name() {
  burn(0.3);
  sink = 2;
}

int main() {
  evil();
  with_a_long_name<std::map<std::string, std::vector<double>>>();
  return 0;
}
