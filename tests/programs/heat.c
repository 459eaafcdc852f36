/* Heat diffusion on a rod, with a planted imbalance: rank 0 also does chemistry, while the others wait for
   it in MPI. Usage: heat [STEPS] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, noclone))

enum { cells = 20000, sweeps = 60 };
static double heat[cells + 2];

static inline double smoothed(const double* at) { return 0.25 * at[-1] + 0.5 * at[0] + 0.25 * at[1]; }

KEEP static void diffuse(void) {
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (int i = 1; i <= cells; i++) heat[i] = smoothed(&heat[i]);
  }
}

KEEP static void react(void) {
  for (int sweep = 0; sweep < sweeps / 4; sweep++) {
    for (int i = 1; i <= cells; i++) heat[i] += 1e-6 * exp(-1 / (1 + heat[i - 1]));
  }
}

KEEP static double total_heat(void) {
  double own = 0;
  double total = 0;
  for (int i = 1; i <= cells; i++) own += heat[i];
  MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int steps = argc > 1 ? atoi(argv[1]) : 300;
  for (int i = 0; i < cells + 2; i++) heat[i] = 1 + i % 7;
  double total = 0;
  for (int step = 0; step < steps; step++) {
    diffuse();
    if (rank == 0) react();
    total = total_heat();
  }
  if (rank == 0) printf("total heat of %d ranks: %.3f\n", size, total);
  MPI_Finalize();
  return 0;
}
