/* Stacks that are hard to unwind, chosen by name. Usage: stacks NAME */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

static double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Every 100 microseconds, the callers above a large frame change together with the callee below it. The
   callee is called through a pointer, so no code can show that left never leads to right_leaf. */
static int rounds_per_turn = 1000;
KEEP static void left_leaf(void) {
  for (int i = 0; i < rounds_per_turn; i++) sink = sink * 1.0000000001;
}
KEEP static void right_leaf(void) {
  for (int i = 0; i < rounds_per_turn; i++) sink = sink * 1.0000000002;
}
KEEP static void large_frame(void (*leaf)(void)) {
  volatile char room[200000];
  room[0] = 1;
  leaf();
  sink += room[0];
}
KEEP static void left(void) {
  large_frame(left_leaf);
  sink += 1;
}
KEEP static void right(void) {
  large_frame(right_leaf);
  sink += 2;
}
KEEP static void changing(void) {
  const double start = thread_cpu_seconds();
  for (int i = 0; i < 1000; i++) left_leaf();
  rounds_per_turn = (int)(100e-6 / (thread_cpu_seconds() - start) * 1000 * rounds_per_turn);
  while (thread_cpu_seconds() < 1.5) {
    left();
    right();
  }
}

KEEP static void descend(int depth) {
  volatile char room[64];
  room[0] = 1;
  if (depth > 0) descend(depth - 1);
  if (depth == 0) {
    burn(0.6);
    usleep(400000);
  }
  sink += room[0];
}
KEEP static void deep(void) {
  descend(900);
  sink += 1;
}
KEEP static void deeper(void) {
  descend(9000);
  sink += 1;
}

/* Every 3 ms, the callers above a very deep recursion change together with the callee below it. */
KEEP static void left_bottom(void) {
  burn(0.003);
  sink += 1;
}
KEEP static void right_bottom(void) {
  burn(0.003);
  sink += 2;
}
KEEP static void plunge(int depth, void (*bottom)(void)) {
  volatile char room[64];
  room[0] = 1;
  depth > 0 ? plunge(depth - 1, bottom) : bottom();
  sink += room[0];
}
KEEP static void left_top(void) {
  plunge(9000, left_bottom);
  sink += 1;
}
KEEP static void right_top(void) {
  plunge(9000, right_bottom);
  sink += 2;
}
KEEP static void deep_and_changing(void) {
  while (thread_cpu_seconds() < 2) {
    left_top();
    right_top();
  }
}

void count_down(long count);
__asm__(
    ".text\n.globl count_down\n.type count_down, @function\n"
    "count_down: push %rbx; push %rbp; sub $40, %rsp; mov %rdi, %rbx; xor %ebp, %ebp\n"
    "1: dec %rbx; jnz 1b\n"
    "add $40, %rsp; pop %rbp; pop %rbx; ret\n"
    ".size count_down, . - count_down");
KEEP static void assembly(void) {
  while (thread_cpu_seconds() < 0.6) count_down(10000000);
}

KEEP static void in_vdso(void) {
  while (thread_cpu_seconds() < 0.6) {
    for (int i = 0; i < 20000; i++) sink += wall_seconds();
  }
}

static void* brief_work(void* unused) {
  burn(0.002);
  return unused;
}
/* Prints the CPU time that the kernel has counted. */
KEEP static void short_threads(void) {
  for (int i = 0; i < 1000; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, brief_work, NULL);
    pthread_join(thread, NULL);
  }
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  printf("%f\n", (double)used.tv_sec + (double)used.tv_nsec * 1e-9);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
#define RUN_IF_NAMED(name) \
  if (strcmp(argv[1], #name) == 0) name()
  RUN_IF_NAMED(changing);
  RUN_IF_NAMED(deep);
  RUN_IF_NAMED(deeper);
  RUN_IF_NAMED(deep_and_changing);
  RUN_IF_NAMED(assembly);
  RUN_IF_NAMED(in_vdso);
  RUN_IF_NAMED(short_threads);
  return 0;
}
