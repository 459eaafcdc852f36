/* Small programs with known answers, chosen by name. Usage: behaviours NAME */
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static void in_threads(int count, void* (*work)(void*)) {
  pthread_t threads[8];
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void exec_self(const char* name) { execl("/proc/self/exe", "behaviours", name, (char*)NULL); }

KEEP static void* thread_work(void* unused) {
  burn(0.4);
  sink += 1;
  return unused;
}
KEEP static void fork_work(void) {
  burn(0.4);
  sink += 2;
}
KEEP static void exec_work(void) {
  burn(0.4);
  sink += 3;
}

/* 0.4 s of CPU time each in a thread, a fork and a program that a grandchild execs. */
static void family(void) {
  in_threads(1, thread_work);
  if (fork() == 0) {
    fork_work();
    if (fork() == 0) exec_self("exec_work");
    wait(NULL);
    _exit(0);
  }
  wait(NULL);
}

static void* exec_from_thread(void* unused) {
  exec_self("exec_work");
  return unused;
}
static void thread_exec(void) { in_threads(1, exec_from_thread); }

/* Two threads with 0.4 s of CPU time each. */
static void two_threads(void) { in_threads(2, thread_work); }

KEEP static void wait_briefly(void) {
  poll(NULL, 0, 10);
  sink += 1;
}
KEEP static void wait_longer(void) {
  usleep(30000);
  sink += 2;
}

/* Blocks a quarter of the time under wait_briefly, and the rest under wait_longer. */
static void alternate(void) {
  for (int round = 0; round < 75; round++) {
    wait_briefly();
    wait_longer();
  }
}

KEEP static void sleep_above_alloca(int bytes, int microseconds) {
  volatile char* unset = alloca(bytes);
  unset[0] = 1;
  usleep(microseconds);
  sink += unset[0];
}
KEEP static void decoy_inner(void) {
  sleep_above_alloca(16, 0);
  sink += 1;
}
KEEP static void decoy_outer(void) {
  volatile char room[512];
  room[0] = 1;
  decoy_inner();
  sink += room[0];
}

/* Sleeps for 0.5 s in a frame that only the frame pointer describes, and that still holds the return
   addresses of an earlier call of the same function. */
KEEP static void stale_frames(void) {
  decoy_outer();
  sleep_above_alloca(4096, 500000);
  sink += 1;
}

static void (*volatile through_pointer)(int, int) = sleep_above_alloca;
static void (*volatile to_decoy)(void) = decoy_outer;

/* The same, but no call can be checked against its target, so the stale frames look as good as the live ones.
 */
KEEP static void stale_pointers(void) {
  to_decoy();
  through_pointer(4096, 500000);
  sink += 1;
}

KEEP static void on_signal(int number) {
  burn(0.4);
  sink += number;
}
KEEP static void in_handler(void) {
  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);
  sink += 1;
}

KEEP static void read_slow_pipe(int fd) {
  char byte = 0;
  sink += (double)read(fd, &byte, 1);
}

/* Touches 64 MiB, writes 8 MiB to a file, and then reads a pipe for 0.6 s. */
static void input_output(void) {
  enum { memory_bytes = 64 << 20, file_bytes = 8 << 20 };
  char* memory = malloc(memory_bytes);
  memset(memory, 1, memory_bytes);
  if (write(open("written", O_WRONLY | O_CREAT, 0600), memory, file_bytes) != file_bytes) exit(1);
  sink += memory[memory_bytes - 1];
  free(memory);
  read_slow_pipe(fileno(popen("exec sleep 0.6", "r")));
}

static void* brief_work(void* unused) {
  burn(0.001);
  return unused;
}

/* 500 threads and 1,000 processes, one after the other. */
static void crowd(void) {
  for (int i = 0; i < 500; i++) in_threads(1, brief_work);
  for (int i = 0; i < 1000; i++) {
    if (fork() == 0) execl("/bin/true", "true", (char*)NULL);
    wait(NULL);
  }
}

/* Runs until killed, and keeps the CPU time that it has used in the file progress.RANK. */
KEEP static void forever(void) {
  char name[64];
  snprintf(name, sizeof name, "progress.%s", getenv("SLURM_PROCID") ? getenv("SLURM_PROCID") : "0");
  const int fd = open(name, O_WRONLY | O_CREAT, 0644);
  for (;;) {
    char text[16];
    burn(0.02);
    if (pwrite(fd, text, snprintf(text, sizeof text, "%08.3f\n", thread_cpu_seconds()), 0) < 0) exit(1);
  }
}

int main(int argc, char** argv) {
#define BEHAVIOUR(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } behaviours[] = {BEHAVIOUR(family),        BEHAVIOUR(exec_work), BEHAVIOUR(thread_exec),
                    BEHAVIOUR(two_threads),   BEHAVIOUR(alternate), BEHAVIOUR(in_handler),
                    BEHAVIOUR(input_output),  BEHAVIOUR(crowd),     BEHAVIOUR(forever),
                    BEHAVIOUR(stale_pointers)};
  /* Not through the table, since every call above it must be one that can be checked. */
  if (argc > 1 && strcmp(argv[1], "stale_frames") == 0) {
    stale_frames();
    return 0;
  }
  for (size_t i = 0; argc > 1 && i < sizeof behaviours / sizeof *behaviours; i++) {
    if (strcmp(argv[1], behaviours[i].name) == 0) {
      behaviours[i].run();
      return 0;
    }
  }
  return 2;
}
