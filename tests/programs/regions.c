/* Two OpenMP threads. Under `first`, each works for 0.3 s in one region of `solve` and for 0.1 s in another;
   under `second`, for half as long. In `lopsided`, the worker alone works for 0.4 s while the other thread
   waits. */
#include <omp.h>

#include "burn.h"

KEEP static void stencil(double seconds) {
  burn(seconds);
  sink += 1;
}
KEEP static void boundary(double seconds) {
  burn(seconds);
  sink += 2;
}

KEEP static void solve(double scale) {
#pragma omp parallel num_threads(2)
  {
    stencil(0.3 * scale);
    sink += 1;
  }
#pragma omp parallel num_threads(2)
  {
    boundary(0.1 * scale);
    sink += 2;
  }
  sink += 1;
}

KEEP static void first(void) {
  solve(1);
  sink += 1;
}
KEEP static void second(void) {
  solve(0.5);
  sink += 2;
}

KEEP static void lopsided(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    stencil(0.4);
    sink += 1;
  }
  sink += 1;
}

int main(void) {
  first();
  second();
  lopsided();
  return 0;
}
