/* Programs that other profilers have broken. Each prints what it sees, which must not change when it is
   profiled. Usage: hazards NAME [ARGUMENT] */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static const char* argument;

static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The clock of the time in which the calling thread neither runs nor waits for a CPU. */
static double blocked_clock(void) {
  double running_ns = 0;
  double waiting_ns = 0;
  FILE* times = fopen("/proc/thread-self/schedstat", "r");
  if (!times || fscanf(times, "%lf %lf", &running_ns, &waiting_ns) != 2) exit(3);
  fclose(times);
  return now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID) - waiting_ns * 1e-9;
}

/* What differs from run to run goes into a file, and not into the output. */
static void keep_measured(double seconds) {
  FILE* file = fopen("measured", "w");
  if (!file || fprintf(file, "%f\n", seconds) < 0 || fclose(file) != 0) exit(3);
}

/* Libraries of the same size take turns at one address: a_work gets 0.6 s and b_work 0.2 s, in turns of
   ARGUMENT seconds. Each is called from its own function, so a wrong name shows. */
KEEP static void use_library(const char* path, const char* name, double seconds) {
#ifndef WITHOUT_LOADER
  void* library = dlopen(path, RTLD_NOW);
  ((void (*)(double))dlsym(library, name))(seconds);
  dlclose(library);
#endif
}
KEEP static void use_a(double seconds) {
  use_library("./liba.so", "a_work", seconds);
  sink += 1;
}
KEEP static void use_b(double seconds) {
  use_library("./libb.so", "b_work", seconds);
  sink += 2;
}
static void reuse_address(void) {
  const double turn = atof(argument);
  for (double used = 0; used < 0.199; used += turn) {
    use_a(3 * turn);
    use_b(turn);
  }
}

KEEP static int in_poll(void) { return poll(NULL, 0, 300) + 1; }
KEEP static int in_epoll(void) {
  struct epoll_event event;
  return epoll_wait(epoll_create1(0), &event, 1, 300) + 1;
}
KEEP static int in_nanosleep(void) { return nanosleep(&(struct timespec){0, 300000000}, NULL) + 1; }
KEEP static int in_semaphore(void) {
  sem_t never;
  sem_init(&never, 0, 0);
  const double end = now(CLOCK_REALTIME) + 0.3;
  return sem_timedwait(&never, &(struct timespec){(time_t)end, (long)((end - (double)(time_t)end) * 1e9)}) +
         1;
}
static void* keep_busy(void* unused) {
  burn(1);
  return unused;
}

/* Each call is made once, with no retry, while another thread is being sampled. */
static void block_once(void) {
  int (*const calls[])(void) = {in_poll, in_epoll, in_nanosleep, in_semaphore};
  pthread_t busy;
  double in_calls = 0;
  pthread_create(&busy, NULL, keep_busy, NULL);
  for (int i = 0; i < 4; i++) {
    burn(0.1);
    const double start = now(CLOCK_MONOTONIC);
    const int result = calls[i]();
    const double taken = now(CLOCK_MONOTONIC) - start;
    in_calls += taken;
    printf("%d after %s\n", result, taken >= 0.299 ? "the whole time" : "too little");
  }
  keep_measured(in_calls);
  pthread_join(busy, NULL);
}

/* Forks from ARGUMENT MiB, and starts other programs. */
static void big_fork(void) {
  const size_t bytes = (size_t)atoi(argument) << 20;
  char* memory = memset(malloc(bytes), 1, bytes);
  for (int i = 0; i < 5; i++) {
    int status = 0;
    if (fork() == 0) _exit(memory[bytes - 1] + i);
    printf("%d\n", wait(&status) > 0 ? WEXITSTATUS(status) : -1);
  }
  char line[32] = "";
  FILE* pipe = popen("echo from popen", "r");
  printf("%s%d\n", fgets(line, sizeof line, pipe), system("exit 3"));
  printf("%d\n", pclose(pipe));
  free(memory);
}

/* Execs itself ARGUMENT times, then its static build, which execs it again through `env -i`. */
static void exec_chain(void) {
  char left[16];
  snprintf(left, sizeof left, "%d", atoi(argument) - 1);
  burn(0.0005);
  if (atoi(argument) > 0) execl("./hazards", "hazards", "exec_chain", left, (char*)NULL);
  execl("./hazards_static", "hazards_static", "while_static", (char*)NULL);
}
KEEP static void while_static(void) {
  burn(0.4);
  execl("/usr/bin/env", "env", "-i", "./hazards", "without_variables", (char*)NULL);
}
KEEP static void without_variables(void) {
  burn(0.4);
  printf("%s\n", environ[0] ? environ[0] : "no variables");
}

KEEP static void afterwards(void) {
  burn(0.4);
  puts("survived");
}

static void reset_signals(void) {
  for (int number = 1; number < NSIG; number++) printf("%d", signal(number, SIG_DFL) == SIG_DFL);
  afterwards();
  sink += 1;
}
static void reset_signals_raw(void) {
  const long defaults[4] = {0};
  for (int number = 1; number < NSIG; number++) syscall(SYS_rt_sigaction, number, defaults, NULL, 8);
  afterwards();
  sink += 1;
}
static void block_signals(void) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  afterwards();
  sigprocmask(SIG_SETMASK, &before, NULL);
}
static void exit_with_signal(int number) { _exit(number); }
static void catch_signals(void) {
  for (int number = 1; number < NSIG; number++)
    sigaction(number, &(struct sigaction){.sa_handler = exit_with_signal}, NULL);
  afterwards();
  sink += 1;
}

/* Leaves less of its stack than the kernel needs for a signal frame. */
KEEP static void* near_stack_end(void* bottom) {
  volatile char here = 0;
  volatile char* rest = __builtin_alloca((size_t)((char*)&here - (char*)bottom) - 600);
  rest[0] = here;
  burn(0.4);
  sink += rest[0];
  return NULL;
}
static void tiny_stack(void) {
  enum { page = 4096, stack_bytes = 8 * page };
  char* memory = mmap(NULL, page + stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory, page, PROT_NONE);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, memory + page, stack_bytes);
  pthread_t thread;
  burn(0.001); /* Binds clock_gettime, which the dynamic linker could not do on so little stack. */
  printf("%d\n",
         pthread_create(&thread, &attributes, near_stack_end, memory + page) || pthread_join(thread, NULL));
}

/* Copies `input` to `copy` through descriptors 3 and 4. */
static void reuse_descriptors(void) {
  for (int fd = 3; fd < 1024; fd++) printf("%s", close(fd) == 0 ? "was open " : "");
  const int input = open("input", O_RDONLY);
  const int copy = open("copy", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  char block[1000];
  for (ssize_t count = 0; (count = read(input, block, sizeof block)) > 0; burn(0.002)) {
    if (write(copy, block, count) != count) exit(1);
  }
  printf("%d %d %d\n", input, copy, dup(0));
}

static sigjmp_buf recovery;
static void recover(int number) { siglongjmp(recovery, number); }
static void last_words(int number) {
  sink += (double)write(2, "own handler\n", 12);
  signal(number, SIG_DFL);
}
static int* volatile nowhere;
KEEP static void crash(void) {
  burn(0.1);
  *nowhere = 1;
}
static void recover_from_faults(void) {
  signal(SIGSEGV, recover);
  for (volatile int i = 0; i < 1000; i = i + 1) {
    if (sigsetjmp(recovery, 1) == 0) {
      burn(0.0002);
      *nowhere = 1;
    }
  }
  puts("recovered");
}
static void crash_with_handler(void) {
  signal(SIGSEGV, last_words);
  crash();
}

static void overflow_heap(void) {
  volatile char* block = malloc(8);
  burn(0.2);
  block[8 + (int)(sink < 0)] = 1;
  free((void*)block);
}

static void* thread_body(void* unused) {
  burn(0.3);
  return unused;
}
/* For containers: a thread, a fork and the main thread each use 0.3 s. */
static void contained(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, thread_body, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    burn(0.3);
    _exit(0);
  }
  wait(NULL);
  signal(SIGUSR1, SIG_IGN);
  afterwards();
  sink += 1;
}

static void show_user(void) {
  burn(0.3);
  printf("%d\n", getuid() == geteuid());
}

/* As under Yama, no other process may read it. */
static void deny_reading(void) {
  prctl(PR_SET_DUMPABLE, 0);
  const double before = blocked_clock();
  usleep(500000);
  keep_measured(blocked_clock() - before);
  afterwards();
  sink += 1;
}

/* Takes ARGUMENT MiB at about 100 MiB a second, and keeps it for a while. */
static void grow(void) {
  for (int mib = 0; mib < atoi(argument); mib++) {
    memset(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 20);
    burn(0.01);
  }
  afterwards();
  sink += 1;
}

int main(int argc, char** argv) {
#define HAZARD(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } hazards[] = {HAZARD(reuse_address),      HAZARD(block_once),    HAZARD(big_fork),
                 HAZARD(exec_chain),         HAZARD(while_static),  HAZARD(without_variables),
                 HAZARD(afterwards),         HAZARD(reset_signals), HAZARD(reset_signals_raw),
                 HAZARD(block_signals),      HAZARD(catch_signals), HAZARD(tiny_stack),
                 HAZARD(reuse_descriptors),  HAZARD(crash),         HAZARD(recover_from_faults),
                 HAZARD(crash_with_handler), HAZARD(overflow_heap), HAZARD(contained),
                 HAZARD(show_user),          HAZARD(deny_reading),  HAZARD(grow)};
  argument = argc > 2 ? argv[2] : "0";
  for (size_t i = 0; argc > 1 && i < sizeof hazards / sizeof *hazards; i++) {
    if (strcmp(argv[1], hazards[i].name) == 0) {
      hazards[i].run();
      return 0;
    }
  }
  return 2;
}
