/* Of two OpenMP threads, one works for 0.8 s while the other waits for it at the barrier. */
#include <omp.h>

#include "burn.h"

int main(void) {
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) burn(0.8);
  return 0;
}
