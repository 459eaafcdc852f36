/* A program of two OpenMP threads with one bad habit, or none. Usage: local_habits HABIT */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "burn.h"

static char* volatile kept;

KEEP static void in_parallel(double first_seconds, double second_seconds) {
#pragma omp parallel num_threads(2)
  burn(omp_get_thread_num() == 0 ? first_seconds : second_seconds);
}

KEEP static void alone(void) {
  for (const double end = thread_cpu_seconds() + 0.9; thread_cpu_seconds() < end;) {
    for (int i = 0; i < 20000; i++) sink = sink * 1.0000000001;
  }
}

KEEP static void take_memory(size_t mib) { memset(kept = malloc(mib << 20), 1, mib << 20); }

int main(int argc, char** argv) {
  const char* habit = argc > 1 ? argv[1] : "";
  if (strcmp(habit, "serial") == 0) {
    in_parallel(0.3, 0.3);
    alone();
    return 0;
  }
  if (strcmp(habit, "uneven") == 0) {
    in_parallel(1.2, 0.2);
    return 0;
  }
  if (strcmp(habit, "large") == 0) {
    take_memory(440);
    burn(1.5);
    return 0;
  }
  if (strcmp(habit, "leak") == 0) {
    for (int i = 0; i < 60; ++i) {
      take_memory(4);
      burn(0.05);
    }
    return 0;
  }
  in_parallel(1.2, 1.2);
  return 0;
}
