/* A program that is slow for one reason, or its twin that is not. Usage: slow_habits HABIT [NUMBER] */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"

static const double run_seconds = 1.4;
static long number;
static char block[1 << 20];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int has_time_left(void) {
  static double end;
  if (end == 0) end = now() + run_seconds;
  return now() < end;
}

/* Its time is its own, and not that of a function which others call too. */
#define COMPUTE(rounds)                                                         \
  do {                                                                          \
    for (long round = (rounds); round > 0; --round) sink = sink * 1.0000000001; \
  } while (0)

static int open_for_rank(const char* stem) {
  char name[64];
  const char* rank = getenv("SLURM_PROCID");
  snprintf(name, sizeof name, "%s-%s.dat", stem, rank ? rank : "0");
  return open(name, O_RDWR | O_CREAT, 0600);
}

/* Prints the bytes that it has written. */
KEEP static void write_pieces(int file, int syncs) {
  long bytes = 0;
  while (has_time_left()) {
    for (int i = 0; i < 20; ++i) bytes += pwrite(file, block, number, i * number); /* writes */
    if (syncs) fsync(file);                                                        /* syncs */
  }
  printf("%ld\n", bytes);
}

/* The same records, gathered in a buffer of this size. */
KEEP static void log_records(void) {
  const int file = open_for_rank("records");
  long filled = 0;
  for (long i = 0; has_time_left(); ++i) {
    COMPUTE(20);
    filled += 12;
    if (filled < number) continue;
    if (pwrite(file, block, filled, 0) < 0) exit(1); /* logs */
    filled = 0;
  }
}

/* It looks for its files in every so many steps. */
KEEP static void look_for_files(const char* stem) {
  char name[64];
  struct stat status;
  for (long step = 0; has_time_left(); ++step) {
    for (int i = 0; i < 2000 && step % number == 0; ++i) {
      snprintf(name, sizeof name, "inputs/%s_%d.txt", stem, i);
      stat(name, &status); /* looks */
    }
    COMPUTE(50000);
  }
}

KEEP static void make_many_files(void) {
  char name[64];
  for (long i = 0; has_time_left(); ++i) {
    snprintf(name, sizeof name, "inputs/made_%ld.txt", i);
    close(open(name, O_WRONLY | O_CREAT, 0600));
    unlink(name);
  }
}

KEEP static void update(void) { burn(0.02); }

KEEP static void take_file_lock(void) {
  const int file = open("shared.lock", O_RDWR | O_CREAT, 0600);
  for (int i = 0; i < 14; ++i) {
    if (!number) usleep(100000);
    flock(file, LOCK_EX);       /* locks the file */
    if (number) usleep(100000); /* holds the file */
    flock(file, LOCK_UN);
  }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

KEEP static void* take_mutex(void* unused) {
  for (int i = 0; i < (number ? 25 : 60); ++i) {
    if (!number) update();
    pthread_mutex_lock(&mutex); /* locks the mutex */
    if (number) update();
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static void run_threads(void* (*work)(void*), int count) {
  pthread_t threads[8];
  for (int i = 1; i < count; ++i) pthread_create(&threads[i], NULL, work, NULL);
  work(NULL);
  for (int i = 1; i < count; ++i) pthread_join(threads[i], NULL);
}

KEEP static void take_critical_section(void) {
#pragma omp parallel num_threads(2)
  for (int i = 0; i < (number ? 40 : 60); ++i) {
    if (!number) update();
#pragma omp critical /* enters */
    if (number) update();
  }
}

KEEP static void touch(char* memory, size_t bytes) {
  for (size_t i = 0; i < bytes; i += 4096) memory[i] = 1; /* touches */
}

static char* map_mebibytes(size_t count) {
  char* memory = mmap(NULL, count << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, count << 20, MADV_NOHUGEPAGE);
  return memory;
}

static void allocate_in_each_step(void) {
  const size_t bytes = (size_t)64 << 20;
  while (has_time_left()) {
    char* volatile memory = malloc(bytes);
    touch(memory, bytes);
    free(memory);
  }
}

/* In an order that reading ahead cannot follow. */
static void sweep(void) {
  char* memory = map_mebibytes(number);
  const size_t pages = (size_t)number << 8;
  const double end = now() + 20;
  for (size_t i = 0; i < pages && now() < end; ++i) memory[i << 12] = 1;
  for (size_t page = 0; now() < end; page = (page + 7919) % pages) ++memory[page << 12];
}

KEEP static void advance(long rounds) { COMPUTE(rounds); }
KEEP static void search(long rounds) { COMPUTE(rounds + 1); /* searches */ }

/* `shape` gives the length of the search from the part of the run that is over. */
KEEP static void simulate(double (*shape)(double)) {
  const double length = 3;
  for (double start = thread_cpu_seconds(), part = 0; part < 1;
       part = (thread_cpu_seconds() - start) / length) {
    advance(100000);
    search((long)(100000 * shape(part)));
  }
}

static double growing(double part) { return 0.05 + 4 * part; }
static double constant(double part) { return 2 + 0 * part; }
static double jumping(double part) { return part < 0.5 ? 0.2 : 4; }

static void* compute(void* unused) {
  burn(0.4);
  return unused;
}

int main(int argc, char** argv) {
  const char* habit = argv[1];
  number = argc > 2 ? atol(argv[2]) : 0;
  if (strcmp(habit, "write") == 0) write_pieces(open_for_rank("out"), 0);
  if (strcmp(habit, "write_shared") == 0) write_pieces(open("all.dat", O_RDWR | O_CREAT, 0600), 0);
  if (strcmp(habit, "sync") == 0) write_pieces(open_for_rank("out"), 1);
  if (strcmp(habit, "log") == 0) log_records();
  if (strcmp(habit, "look_for_missing") == 0) look_for_files("missing");
  if (strcmp(habit, "look_for_present") == 0) look_for_files("present");
  if (strcmp(habit, "many_files") == 0) make_many_files();
  if (strcmp(habit, "file_lock") == 0) take_file_lock();
  if (strcmp(habit, "mutex") == 0) run_threads(take_mutex, number ? 3 : 2);
  if (strcmp(habit, "critical") == 0) take_critical_section();
  if (strcmp(habit, "allocate") == 0) allocate_in_each_step();
  if (strcmp(habit, "fill_once") == 0) {
    while (has_time_left() && number-- > 0) touch(map_mebibytes(16), (size_t)16 << 20);
    burn(0.7);
  }
  if (strcmp(habit, "sweeps") == 0) sweep();
  if (strcmp(habit, "growing") == 0) simulate(growing);
  if (strcmp(habit, "constant") == 0) simulate(constant);
  if (strcmp(habit, "jumping") == 0) simulate(jumping);
  if (strcmp(habit, "threads") == 0) run_threads(compute, (int)number);
  if (strcmp(habit, "steady") == 0) burn(run_seconds);
  if (strcmp(habit, "openmp") == 0) {
#pragma omp parallel
    burn(0.6);
  }
  return 0;
}
