/* Four ranks whose messages never arrive. Usage: messages MODE. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { many = 1 << 18 };
static int values[2][many];
static int rank;

static void receive(int peer, int tag, MPI_Comm comm) {
  MPI_Recv(values[0], 5, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
}

/* Each sends more than MPI buffers, in a communicator that numbers them backwards. */
static void ring(void) {
  MPI_Comm backwards = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  MPI_Comm_set_name(backwards, "backwards");
  MPI_Send(values[0], many, MPI_INT, (3 - rank + 1) % 4, 11, backwards);
}

/* Ranks 0 and 1 differ in the tag, 2 and 3 in the communicator. */
static void mismatch(void) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_set_name(copy, "copy");
  if (rank % 2 == 0) MPI_Ssend(values[0], 5, MPI_INT, rank + 1, 7, MPI_COMM_WORLD);
  receive(rank - 1, rank == 1 ? 8 : 7, rank == 1 ? MPI_COMM_WORLD : copy);
}

/* Only 2 and 3 are in a cycle, through an intercommunicator, while 0 would take a message from anyone. */
static void wildcard(void) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm across = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 99, &across);
  if (rank < 2) receive(rank == 0 ? MPI_ANY_SOURCE : 0, MPI_ANY_TAG, MPI_COMM_WORLD);
  MPI_Request requests[3];
  MPI_Irecv(values[0], 1, MPI_INT, 1, 4, across, &requests[0]);
  MPI_Irecv(values[1], 1, MPI_INT, MPI_ANY_SOURCE, 5, across, &requests[1]);
  MPI_Isend(values[1] + 1, 1, MPI_INT, 0, 6, across, &requests[2]);
  MPI_Waitall(3, requests, (MPI_Status[3]){0});
}

static void crash(void) {
  if (rank != 1) receive(1, 9, MPI_COMM_WORLD);
  usleep(300000);
  abort();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(argv[1], "ring") == 0) ring();
  if (strcmp(argv[1], "mismatch") == 0) mismatch();
  if (strcmp(argv[1], "wildcard") == 0) wildcard();
  if (strcmp(argv[1], "crash") == 0) crash();
  MPI_Finalize();
  return 0;
}
