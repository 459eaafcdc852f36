/* An MPI program with one bad habit, or none. Usage: habits HABIT SECONDS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "burn.h"

enum { rounds = 5 };

KEEP static void common_work(double seconds) {
  burn(seconds);
  sink = 2;
}

KEEP static void extra_work(double seconds) {
  burn(seconds); /* extra */
  sink = 3;
}

KEEP static void chatter(double seconds) {
  for (int more = 1; more;) {
    static double end;
    if (end == 0) end = MPI_Wtime() + seconds;
    more = MPI_Wtime() < end;
    MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD); /* chatters */
  }
}

KEEP static void save(double seconds) {
  static char block[65536];
  FILE* file = tmpfile();
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
    if (pwrite(fileno(file), block, sizeof block, 0) < 0) exit(1); /* saves */
  }
  fclose(file);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* habit = argv[1];
  const char* node = getenv("SLURMD_NODENAME");
  const double seconds = atof(argv[2]) / rounds;
  const int slow = strcmp(habit, "slow_node") == 0 && node && strcmp(node, "n2") == 0;
  if (strcmp(habit, "chatter") == 0) chatter(seconds * rounds * 3);
  for (int round = 0; round < rounds; ++round) {
    common_work(slow ? 2 * seconds : seconds);
    if (strcmp(habit, "imbalance") == 0 && rank == 1) extra_work(seconds);
    if (strcmp(habit, "all_write") == 0) save(2 * seconds);
    if (strcmp(habit, "one_writes") == 0 && rank == 0) save(2 * seconds);
    MPI_Barrier(MPI_COMM_WORLD); /* waits */
  }
  MPI_Finalize();
  return 0;
}
