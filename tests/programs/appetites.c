/* appetites MODE [AMOUNT]: uses memory, files or sockets in a known way. Modes that share memory print what
 * the kernel counts for all their processes together, in bytes. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

enum { worker_count = 4, page_bytes = 4096, mebibyte = 1 << 20 };

static size_t bytes;
static char* volatile held;
static char block[mebibyte];

static void fill_new_memory(void) { held = memset(malloc(bytes), 1, bytes); }

KEEP static void read_pages(const volatile char* memory) {
  for (size_t offset = 0; offset < bytes; offset += page_bytes) sink += memory[offset];
}

static void read_inherited(void) { read_pages(held); }
static void change_half_of_inherited(void) { memset(held, 2, bytes / 2); }

static long proportional_bytes(pid_t process) {
  char text[4096] = "";
  snprintf(text, sizeof text, "/proc/%d/smaps_rollup", process);
  const int file = open(text, O_RDONLY);
  if (read(file, text, sizeof text - 1) <= 0) exit(1);
  close(file);
  return strtol(strstr(text, "Pss:") + strlen("Pss:"), NULL, 10) << 10;
}

static void wait_for_children(void) {
  while (wait(NULL) > 0) continue;
}

static void run_workers_together(void (*work)(void)) {
  int done[2];
  int release[2];
  pid_t workers[worker_count];
  if (pipe(done) != 0 || pipe(release) != 0) exit(1);
  for (int i = 0; i < worker_count; i++) {
    workers[i] = fork();
    if (workers[i] != 0) continue;
    close(release[1]);
    work();
    _exit(write(done[1], block, 1) != 1 || read(release[0], block, 1) != 0);
  }
  for (int i = 0; i < worker_count; i++) sink += (double)read(done[0], block, 1);
  long total = proportional_bytes(getpid());
  for (int i = 0; i < worker_count; i++) total += proportional_bytes(workers[i]);
  printf("%ld\n", total);
  fflush(stdout);
  /* Only a walk sees copied pages, and one of 20 ms puts off the next for 6 s. */
  sleep(work == change_half_of_inherited ? 9 : 3);
  close(release[1]);
  wait_for_children();
}

static void run_workers_in_turn(int count, void (*work)(void)) {
  for (int i = 0; i < count; i++) {
    if (fork() == 0) {
      work();
      _exit(0);
    }
    wait_for_children();
  }
}

static void write_to(int file) {
  for (size_t done = 0; done < bytes; done += sizeof block) {
    if (write(file, block, sizeof block) != sizeof block) exit(1);
  }
}

static void write_a_part(void) {
  fill_new_memory();
  if (write(open("part.bin", O_WRONLY | O_CREAT | O_TRUNC, 0600), held, bytes) < 0) exit(1);
}

static void map_and_hold(void) {
  read_pages(mmap(NULL, bytes, PROT_READ, MAP_SHARED, open("table.bin", O_RDONLY), 0));
  sleep(3);
}

/* Prints the bytes that came from the disk. */
static void read_mapped_file_uncached(void) {
  const int file = open("table.bin", O_RDONLY);
  for (const time_t end = time(NULL) + 4; time(NULL) < end;) {
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    char* table = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
    madvise(table, bytes, MADV_RANDOM);
    read_pages(table);
    munmap(table, bytes);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%ld\n", usage.ru_inblock * 512);
}

static void talk_over_a_socket(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) exit(1);
  if (fork() == 0) {
    close(ends[0]);
    while (read(ends[1], block, sizeof block) > 0) continue;
    sleep(1);
    _exit(0);
  }
  write_to(ends[0]);
  close(ends[0]);
  wait_for_children();
  sleep(1);
}

KEEP static void compute_and_print(int lines) {
  for (int line = 0; line < lines; line++) {
    burn(0.01);
    printf("step %d\n", line);
    fflush(stdout);
  }
}

int main(int count, char** words) {
  const char* mode = count > 1 ? words[1] : "";
  const long amount = count > 2 ? strtol(words[2], NULL, 10) : 0;
  bytes = (size_t)amount * mebibyte;
  if (strcmp(mode, "together") == 0) {
    run_workers_together(fill_new_memory);
  } else if (strcmp(mode, "in_turn") == 0) {
    run_workers_in_turn(worker_count, fill_new_memory);
  } else if (strcmp(mode, "inherited") == 0) {
    fill_new_memory();
    run_workers_together(read_inherited);
  } else if (strcmp(mode, "half_copied") == 0) {
    fill_new_memory();
    run_workers_together(change_half_of_inherited);
  } else if (strcmp(mode, "shared") == 0) {
    held = memset(mmap(NULL, bytes, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, bytes);
    run_workers_together(read_inherited);
  } else if (strcmp(mode, "at_the_end") == 0) {
    burn(0.3);
    fill_new_memory();
  } else if (strcmp(mode, "mapped") == 0) {
    map_and_hold();
  } else if (strcmp(mode, "mapped_uncached") == 0) {
    read_mapped_file_uncached();
  } else if (strcmp(mode, "parts") == 0) {
    run_workers_in_turn(20, write_a_part);
  } else if (strcmp(mode, "socket") == 0) {
    talk_over_a_socket();
  } else if (strcmp(mode, "print") == 0) {
    compute_and_print((int)amount);
  } else if (strcmp(mode, "milliseconds") == 0) {
    burn((double)amount / 1000);
  } else {
    return 2;
  }
  return 0;
}
