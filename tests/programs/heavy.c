/* Programs of real size, chosen by name. Usage: heavy NAME AMOUNT. The line that a diagnosis must name has a
   comment. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static int* volatile nowhere;

/* Small pages take the longest to give back, and huge ones are the quickest to take. */
static void touch_bytes(size_t bytes, int advice) {
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) exit(3);
  madvise(memory, bytes, advice);
  for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
}

static void touch(long mib, int advice) { touch_bytes((size_t)mib << 20, advice); }

static void announce(void) {
  puts("started");
  fflush(stdout);
}

KEEP static void lock_twice(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  sink += pthread_mutex_lock(&lock); /* lock_twice */
}

KEEP static void fault(void) { *nowhere = 1; /* fault */ }

static void hang(long mib) {
  touch(mib, MADV_NOHUGEPAGE);
  announce();
  lock_twice();
}

/* The near twin of a hang. */
KEEP static void work(long mib) {
  touch(mib, MADV_NOHUGEPAGE);
  announce();
  for (;;) burn(1);
}

/* NOLINTBEGIN(bugprone-signal-handler): real programs write their checkpoints so. */
static void save_and_leave(int number) {
  usleep(1500000);
  burn(0.3);
  usleep(1500000);
  _exit(128 + number);
}
/* NOLINTEND(bugprone-signal-handler) */

static void hang_with_handler(long mib) {
  signal(SIGTERM, save_and_leave);
  hang(mib);
}

static void fill_and_crash(long mib) {
  burn(0.2);
  touch(mib, MADV_NOHUGEPAGE);
  burn(0.3);
  fault();
}

static void fill_quickly(long mib) {
  burn(0.2);
  touch(mib, MADV_HUGEPAGE);
  puts("survived");
}

/* The last few MiB come slowly, and in parts that are smaller than the collector's last margin. */
KEEP static void fill_to_the_brim(long mib) {
  enum { slow_mib = 12, half_a_mib = 1 << 19 };
  touch(mib - slow_mib, MADV_NOHUGEPAGE);
  for (int i = 0; i < 2 * slow_mib; i++) {
    touch_bytes(half_a_mib, MADV_NOHUGEPAGE);
    burn(0.1);
  }
  puts("survived");
}

/* Each name stays in the kernel's cache, which counts against the job's memory until that is needed. */
static void miss_files_and_crash(long count) {
  for (long i = 0; i < count; i++) {
    char name[200];
    struct stat status;
    snprintf(name, sizeof name, "missing-%0150ld", i);
    sink += stat(name, &status);
  }
  burn(0.3);
  fault();
}

static void* nothing(void* unused) { return unused; }

static void* start_threads(void* count) {
  for (long i = 0; i < *(long*)count; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, nothing, NULL) == 0) pthread_join(thread, NULL);
  }
  return NULL;
}

static void* start_processes(void* count) {
  for (long i = 0; i < *(long*)count; i++) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    waitpid(child, NULL, 0);
  }
  return NULL;
}

KEEP static void* afterwards(void* unused) {
  burn(0.5);
  sink += 1;
  return unused;
}

static void in_four_threads(void* (*routine)(void*), void* argument) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, routine, argument);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

/* Each of the next two ends with 2 s of CPU time in afterwards(). */
static void burst_of_threads(long count) {
  in_four_threads(start_threads, &count);
  in_four_threads(afterwards, NULL);
}

static void burst_of_processes(long count) {
  in_four_threads(start_processes, &count);
  in_four_threads(afterwards, NULL);
}

/* Uses CPU time once the file "go" is there, then starts the threads that use 2 s more once "go_on" is. */
static void* afterwards_on_cue(void* unused) {
  close(creat("waiting", 0600));
  while (access("go_on", F_OK) != 0) usleep(10000);
  return afterwards(unused);
}

static void work_on_cue(long milliseconds) {
  announce();
  while (access("go", F_OK) != 0) usleep(10000);
  burn((double)milliseconds / 1000);
  in_four_threads(afterwards_on_cue, NULL);
}

int main(int argc, char** argv) {
#define MODE(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(long);
  } modes[] = {MODE(hang),
               MODE(work),
               MODE(hang_with_handler),
               MODE(fill_and_crash),
               MODE(fill_quickly),
               MODE(fill_to_the_brim),
               MODE(miss_files_and_crash),
               MODE(burst_of_threads),
               MODE(burst_of_processes),
               MODE(work_on_cue)};
  for (size_t i = 0; argc == 3 && i < sizeof modes / sizeof *modes; i++) {
    if (strcmp(argv[1], modes[i].name) != 0) continue;
    modes[i].run(strtol(argv[2], NULL, 10));
    return 0;
  }
  return 2;
}
