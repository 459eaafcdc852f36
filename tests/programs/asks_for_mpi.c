/* Uses MPI only if the process has one, as libraries do that also serve serial programs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int MPI_Init(int*, char***);
__attribute__((weak)) int MPI_Barrier(long);
__attribute__((weak)) int MPI_Finalize(void);

int main(void) {
  printf("MPI_Abort: %d\n", dlsym(RTLD_DEFAULT, "MPI_Abort") != NULL);
  if (MPI_Init) printf("MPI_Init: %d\n", MPI_Init(NULL, NULL));
  if (MPI_Barrier) printf("MPI_Barrier: %d\n", MPI_Barrier(1L << 40));
  if (MPI_Finalize) printf("MPI_Finalize: %d\n", MPI_Finalize());
  return 0;
}
