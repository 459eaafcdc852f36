/* bench_mpi: prints the nanoseconds of some of MPI's calls, each as the least of many rounds. On two ranks it
 * plays ping-pong with empty messages; on one, it makes calls that have nothing to do. */
#include <mpi.h>
#include <stdio.h>

enum { rounds = 200, calls_in_a_round = 2000 };
static int rank;
static int value;

static void ping_pong(void) {
  if (rank == 1) MPI_Recv(&value, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send(&value, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(&value, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reduce(void) { MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); }

static void send_to_itself(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void measure(const char* name, void (*run)(void), int calls_in_a_run) {
  double least = 1e9;
  for (int round = 0; round < rounds; round++) {
    const double start = MPI_Wtime();
    for (int i = 0; i < calls_in_a_round; i++) run();
    const double seconds = MPI_Wtime() - start;
    if (seconds < least) least = seconds;
  }
  if (rank == 0) printf("%s %.0f\n", name, least * 1e9 / calls_in_a_round / calls_in_a_run);
}

int main(int count, char** words) {
  int size = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 2) {
    measure("ping-pong,one-way", ping_pong, 2);
  } else {
    measure("allreduce", reduce, 1);
    measure("irecv,send,wait", send_to_itself, 3);
  }
  return MPI_Finalize();
}
