/* bench_creation [CPU COUNT inherited|CGROUP]: prints the microseconds that it takes to create and end a
 * thread, and a process. It first opens COUNT events on a CPU that it does not run on, which stand for those
 * of a larger node: either ones that are inherited, or ones of the cgroup in that directory. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void open_events(long cpu, long count, const char* kind) {
  const int is_inherited = strcmp(kind, "inherited") == 0;
  const int target = is_inherited ? 0 : open(kind, O_RDONLY | O_DIRECTORY);
  struct perf_event_attr event = {
      .type = PERF_TYPE_SOFTWARE,
      .size = sizeof event,
      .config = is_inherited ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_BPF_OUTPUT,
      .sample_period = 10000000,
      .inherit = is_inherited,
      .mmap = 1,
      .comm = 1,
      .task = 1};
  for (; count > 0; --count) {
    const long fd =
        syscall(SYS_perf_event_open, &event, target, cpu, -1, is_inherited ? 0 : PERF_FLAG_PID_CGROUP);
    if (fd >= 0) continue;
    perror("perf_event_open");
    exit(1);
  }
}

static void* do_nothing(void* argument) { return argument; }

static void create_thread(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, do_nothing, NULL);
  pthread_join(thread, NULL);
}

static void create_process(void) {
  if (fork() == 0) _exit(0);
  wait(NULL);
}

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static double mean_us(void (*create)(void)) {
  enum { rounds = 1000 };
  const double start = now_us();
  for (int round = 0; round < rounds; ++round) create();
  return (now_us() - start) / rounds;
}

int main(int argc, char** argv) {
  if (argc == 4) open_events(atol(argv[1]), atol(argv[2]), argv[3]);
  const double thread_us = mean_us(create_thread);
  printf("%.1f %.1f\n", thread_us, mean_us(create_process));
  return 0;
}
