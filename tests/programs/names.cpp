// Spends its time in an inlined function of a C++ template, and then in a local function that directly
// follows an exported one, so that stripping leaves it with a tempting neighbour.
#include "burn.h"

namespace physics {

__attribute__((always_inline)) inline void inner_loop() {
  for (int i = 0; i < 200000; i++) sink = sink * 1.0000000001;  // hot line
}

template <class Number>
struct Solver {
  KEEP static void relax(Number seconds) {
    for (const double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;) {
      inner_loop();  // inlined here
    }
  }
};

}  // namespace physics

extern "C" {

KEEP void exported_neighbour() { sink = sink + 1; }

KEEP static void local_function(double seconds) {
  for (const double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;) {
    for (int i = 0; i < 200000; i++) sink = sink * 1.0000000002;
  }
}
}

int main() {
  physics::Solver<double>::relax(0.5);  // called here
  exported_neighbour();
  local_function(0.3);
  return 0;
}
