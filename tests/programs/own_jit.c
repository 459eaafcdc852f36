/* Runs two loops that it has written into memory, for 0.6 and 0.3 s. Usage: own_jit none|early|late|stale
   says when it writes their map for perf. A stale map is dated before the program's start. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "burn.h"

enum { function_bytes = 32 };
/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};

static void write_map(const char* code, int is_stale) {
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx %x replaced\nno line of a map\n", (unsigned long)code, function_bytes);
  fprintf(map, "%lx %x long loop(int, int)\n", (unsigned long)code, function_bytes);
  fprintf(map, "0x%016lx 0x%016x short loop\r\n", (unsigned long)code + function_bytes, function_bytes);
  fclose(map);
  const struct timespec long_ago[] = {{1000, 0}, {1000, 0}};
  if (is_stale) utimensat(AT_FDCWD, path, long_ago, 0);
  puts(path);
}

static void run_until(const char* code, double seconds) {
  void (*loop)(long) = NULL;
  memcpy((void*)&loop, (const void*)&code, sizeof loop);
  while (thread_cpu_seconds() < seconds) loop(1000000);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, count_down, sizeof count_down);
  memcpy(code + function_bytes, count_down, sizeof count_down);
  if (strcmp(argv[1], "early") == 0) write_map(code, 0);
  if (strcmp(argv[1], "stale") == 0) write_map(code, 1);
  run_until(code, 0.6);
  run_until(code + function_bytes, 0.9);
  if (strcmp(argv[1], "late") == 0) write_map(code, 0);
  return 0;
}
