/* An MPI job in which one rank goes wrong, or only seems to, while the others wait for it in agree().
   Usage: mishaps MODE RANK. The line that a diagnosis must name has the mode's name in a comment.
   Each rank holds MISHAP_MIB of memory, if that is set. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

static int rank;
static int odd_rank;
static int next_rank;
static double* volatile grid;

KEEP static void agree(void) {
  int vote = 1;
  int votes = 0;
  MPI_Allreduce(&vote, &votes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* agree */
  sink += votes;
}

KEEP static void segv(void) { grid[5] = 1; /* segv */ }
KEEP static void mpi_abort(void) { _exit(MPI_Abort(MPI_COMM_WORLD, 17)); /* mpi_abort */ }
KEEP static void error_exit(void) { exit(9); /* error_exit */ }
KEEP static void early_exit(void) { exit(0); /* early_exit */ }
KEEP static void bad_call(void) {
  sink += MPI_Send(&rank, 1, MPI_INT, 999, 0, MPI_COMM_WORLD); /* bad_call */
}

KEEP static void stuck(void) {
  int ends[2];
  char byte = 0;
  sink += pipe(ends);
  sink += (double)read(ends[0], &byte, 1); /* stuck */
}

KEEP static void receive_from(int peer) {
  int value = 0;
  MPI_Recv(&value, 1, MPI_INT, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* cycle */
  sink += value;
}
static void cycle(void) { receive_from(next_rank); }

KEEP static void test_loop(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int value = 0;
  MPI_Irecv(&value, 1, MPI_INT, next_rank, 3, MPI_COMM_WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* test_loop */
}

KEEP static void await_file(void) {
  while (access("never", F_OK) != 0) usleep(50000); /* await_file */
}

KEEP static void stop(void) { sink += raise(SIGSTOP); /* stop */ }

KEEP static void leak(void) {
  for (;;) {
    memset(mmap(NULL, 1 << 21, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 1 << 21);
    burn(0.005); /* leak */
  }
}

KEEP static void compute(void) {
  for (;;) sink = sink * 1.0000000001; /* compute */
}

KEEP static void checkpoint(void) {
  static const char block[4096];
  const int file = open("checkpoint", O_WRONLY | O_CREAT, 0600);
  while (write(file, block, sizeof block) > 0) usleep(400000);
}

/* The others do this too. */
KEEP static void converse(void) {
  for (;;) agree();
}

/* The others wait for a rank that dawdles, but each of their calls ends. */
KEEP static void dawdle(void) {
  for (int step = 0; step < 100000; step++) {
    if (rank == odd_rank) usleep(100000);
    agree();
  }
}

static volatile sig_atomic_t told_to_end;
static void on_sigterm(int number) { told_to_end = number; }
/* All of them work until SIGTERM, and then take their time to give up. */
KEEP static void tidy_up(void) {
  signal(SIGTERM, on_sigterm);
  while (!told_to_end) burn(0.01); /* tidy_up */
  sleep(2);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void leave_note(void) { close(creat("gone", 0600)); }
/* The others notice the loss of the odd rank, and crash before Slurm has. */
KEEP static void domino(void) {
  if (rank == odd_rank) {
    atexit(leave_note);
    error_exit();
  }
  while (access("gone", F_OK) != 0) usleep(1000);
  segv();
}

/* In small pages, which take the longest to give back. */
static void hold_memory(long mib) {
  const size_t bytes = (size_t)mib << 20;
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
}

int main(int argc, char** argv) {
#define ODD(name) \
  { #name, name, 0 }
#define ALL(name) \
  { #name, name, 1 }
  static const struct {
    const char* name;
    void (*run)(void);
    int by_all;
  } modes[] = {ODD(segv),       ODD(mpi_abort), ODD(error_exit), ODD(early_exit), ODD(bad_call), ODD(stuck),
               ODD(cycle),      ODD(test_loop), ODD(await_file), ODD(stop),       ODD(leak),     ODD(compute),
               ODD(checkpoint), ALL(converse),  ALL(dawdle),     ALL(tidy_up),    ALL(domino)};
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc != 3) MPI_Abort(MPI_COMM_WORLD, 2);
  odd_rank = atoi(argv[2]);
  next_rank = (odd_rank + 1) % size;

  if (getenv("MISHAP_MIB")) hold_memory(strtol(getenv("MISHAP_MIB"), NULL, 10));
  agree();
  if (rank == 0) {
    puts("started");
    fflush(stdout);
  }
  for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
    if (strcmp(argv[1], modes[i].name) != 0) continue;
    if (rank == odd_rank || modes[i].by_all) {
      usleep(700000);
      modes[i].run();
    }
    if (rank == next_rank && modes[i].run == cycle) receive_from(odd_rank);
  }
  agree();
  MPI_Finalize();
  return 0;
}
