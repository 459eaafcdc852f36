/* Uses a known amount of the calling thread's CPU time. */
#pragma once

#include <time.h>

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noinline, noclone))
#endif

static volatile double sink = 1;

static inline double thread_cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

KEEP __attribute__((unused)) static void burn(double seconds) {
  for (const double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;) {
    for (int i = 0; i < 20000; i++) sink = sink * 1.0000000001;
  }
}
