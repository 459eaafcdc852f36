/* Another tool that stands between a program and MPI. It prints how many calls it has seen. */
#include <mpi.h>
#include <stdio.h>

static int seen;

int MPI_Allreduce(const void* from, void* into, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm communicator) {
  seen++;
  return PMPI_Allreduce(from, into, count, type, op, communicator);
}

int MPI_Finalize(void) {
  printf("the tool saw %d\n", seen);
  return PMPI_Finalize();
}
