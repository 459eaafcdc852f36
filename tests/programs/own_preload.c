/* A user's own LD_PRELOAD: a wrapper of the allocator, and a SEGV handler that is there before main. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

void* __libc_malloc(size_t size);

static int allocated;

void* malloc(size_t size) {
  allocated = 1;
  return __libc_malloc(size);
}

static void on_fault(int number) {
  if (write(2, "early handler\n", 14) > 0) signal(number, SIG_DFL);
}

__attribute__((constructor)) static void at_start(void) { signal(SIGSEGV, on_fault); }

__attribute__((destructor)) static void at_end(void) {
  if (allocated && write(1, "own allocator\n", 14) < 0) _exit(1);
}
