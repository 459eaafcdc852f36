/* Rank 1 sends to a rank that does not exist, or all give up on a word of rank 0's. Usage: deaths_mpi [WAY]
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  const char* way = argc > 1 ? argv[1] : "";
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(way, "sends") == 0 && rank == 1) MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); /* sends */
  if (strcmp(way, "gives_up") == 0) {
    if (rank == 0) fprintf(stderr, "error: the grid cannot be divided\n");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Abort(MPI_COMM_WORLD, 4);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
