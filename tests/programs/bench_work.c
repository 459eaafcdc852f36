/* The benchmarks' synthetic jobs.
   bench_work deep DEPTH SECONDS: spins that deep, and prints for how many microseconds a second it was
   interrupted, its first two seconds aside. bench_work crowd SECONDS: computes beside eight threads that
   mostly sleep. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

static double seconds;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int by_size(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

/* A quiet window, the first decile, leaves out what other processes and the hypervisor take now and then. */
KEEP static void spin(void) {
  enum { most_windows = 100000 };
  static double lost[most_windows];
  const double shortest_gap = 0.5e-6;
  const double window = 0.02;
  const size_t windows = (size_t)(seconds / window) % most_windows;
  const double start = now() + 2;
  for (double last = now(), next = 0; last < start + (double)windows * window; last = next) {
    next = now();
    if (last > start && next - last > shortest_gap) lost[(size_t)((last - start) / window)] += next - last;
  }
  qsort(lost, windows, sizeof *lost, by_size);
  printf("%.0f\n", lost[windows / 10] / window * 1e6);
}

/* Ten functions in turn, since an unwinder has less to look up in a recursion of one. */
#define LEVEL(name, next)                 \
  KEEP static void name(int depth) {      \
    volatile char locals[64] = {0};       \
    depth > 0 ? next(depth - 1) : spin(); \
    sink += locals[0] + __LINE__;         \
  }
static void level0(int depth);
LEVEL(level9, level0)
LEVEL(level8, level9)
LEVEL(level7, level8)
LEVEL(level6, level7)
LEVEL(level5, level6)
LEVEL(level4, level5)
LEVEL(level3, level4)
LEVEL(level2, level3)
LEVEL(level1, level2)
LEVEL(level0, level1)

static void* doze(void* unused) {
  for (;;) usleep(2000000 + (unsigned)(now() * 1e6) % 2000000);
  return unused;
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  seconds = atof(argv[argc - 1]);
  if (strcmp(argv[1], "deep") == 0) {
    /* libc's frames, main, spin and the clock's are the rest. */
    level0(atoi(argv[2]) - 8);
    return 0;
  }
  for (int i = 0; i < 8; i++) {
    pthread_t thread = 0;
    pthread_create(&thread, NULL, doze, NULL);
  }
  for (const double end = now() + seconds; now() < end;) burn(0.001);
  return 0;
}
