/* Dies in one of the ways in which C programs do, or only talks of errors. Usage: deaths WAY [FILE] */
#undef NDEBUG
#define _GNU_SOURCE
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static int* volatile nowhere;
static char* volatile kept;
static const char* file = "";
static volatile sig_atomic_t told_to_end;

KEEP static void segv(void) { *nowhere = 1; /* segv */ }

KEEP static void asserts(void) { assert(nowhere != NULL); /* assert */ }

KEEP static void frees_twice(void) {
  kept = malloc(40);
  free(kept);
  free(kept); /* frees_twice */
  kept = NULL;
}

KEEP static void overruns(void) {
  kept = malloc(40);
  kept[40] = 1; /* overruns */
}

KEEP static void opens(void) {
  if (fopen(file, "r")) return;
  perror(file);
  exit(1); /* opens */
}

KEEP static void leaves_it_to_libc(void) {
  if (!fopen("mesh.dat", "r")) err(2, "cannot open mesh.dat");
}

KEEP static void opens_many(void) {
  while (open("/dev/null", O_RDONLY) >= 0) continue;
  fprintf(stderr, "cannot open another input: %s\n", strerror(errno));
  exit(1);
}

KEEP static void fills(void) {
  static const char block[65536];
  const int out = open(file, O_WRONLY | O_CREAT, 0600);
  for (int i = 0; i < 1000; ++i) {
    if (write(out, block, sizeof block) >= 0) continue;
    perror("write");
    exit(1);
  }
}

static void touch_mapping(off_t file_bytes) {
  const size_t mapped_bytes = 8 << 20;
  const int out = open(file, O_RDWR | O_CREAT, 0600);
  if (ftruncate(out, file_bytes) != 0) exit(9);
  kept = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, out, 0);
  for (size_t i = 0; i < mapped_bytes; i += 4096) kept[i] = 1; /* touch_mapping */
}

KEEP static void fills_mapping(void) { touch_mapping(8 << 20); }
KEEP static void leaves_mapping(void) { touch_mapping(4096); }

/* XOP, which no processor since AMD's of 2015 has. */
KEEP static void foreign(void) { __asm__ volatile("vprotd $1, %%xmm0, %%xmm0" ::: "xmm0"); /* foreign */ }

KEEP static void moves_text(void) {
  extern char _init[], etext[];
  char* text = _init - (size_t)_init % 4096;
  const size_t size = (size_t)(etext - text + 4095) / 4096 * 4096;
  char* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, text, size);
  mprotect(copy, size, PROT_READ | PROT_EXEC);
  mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, text);
  segv();
}

KEEP static void complains(void) {
  printf("step 1\nERROR: the mesh has no boundary\n");
  exit(2); /* complains */
}

KEEP static void leaks_secret(void) {
  fprintf(stderr, "fatal: \033[2Jcannot reach <b>postgres://bob:hunter2@db</b>\a\n");
  exit(1);
}

KEEP static void silent(void) { exit(3); /* silent */ }

static void talks(void) {
  printf("error: 1.5e-3\n");
  fprintf(stderr,
          "ERROR: cannot open cache: No such file or directory\nFatal error in solver, trying again\n");
}

KEEP static void talks_and_segv(void) {
  talks();
  segv();
}

KEEP static void converges_and_quits(void) {
  printf("iteration 9: error = 1.5e-3, 0 failures\n");
  fprintf(stderr, "Warning: could not pin the thread\n");
  silent();
}

KEEP static void takes_memory(void) {
  const size_t bytes = (size_t)900 << 20;
  kept = malloc(bytes);
  for (size_t i = 0; i < bytes; i += 4096) {
    kept[i] = 1;
    if (i % (1 << 20) == 0) usleep(4000);
  }
}

static void note_signal(int signal) { told_to_end = signal; }

static void waits(void) {
  signal(SIGTERM, note_signal);
  puts("started");
  fflush(stdout);
  while (!told_to_end) usleep(10000);
}

KEEP static void saves_badly(void) {
  waits();
  sleep(2);
  segv();
}

int main(int argc, char** argv) {
#define WAY(function) \
  { #function, function }
  static const struct {
    const char* name;
    void (*run)(void);
  } ways[] = {WAY(segv),           WAY(asserts),        WAY(frees_twice),
              WAY(overruns),       WAY(opens),          WAY(leaves_it_to_libc),
              WAY(opens_many),     WAY(fills),          WAY(fills_mapping),
              WAY(leaves_mapping), WAY(foreign),        WAY(moves_text),
              WAY(complains),      WAY(leaks_secret),   WAY(silent),
              WAY(talks),          WAY(talks_and_segv), WAY(converges_and_quits),
              WAY(takes_memory),   WAY(waits),          WAY(saves_badly)};
  if (argc > 2) file = argv[2];
  for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; ++i) {
    if (strcmp(argv[1], ways[i].name) == 0) ways[i].run();
  }
  return 0;
}
