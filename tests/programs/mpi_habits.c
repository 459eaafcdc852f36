/* Programs that use MPI rightly, though some of them look wrong or are slow. */
#include <pthread.h>

#include "mpi_world.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature. */
static void keep_first(void* from, void* into, int* count, MPI_Datatype* type) {
  (void)type;
  memcpy(into, from, sizeof(int) * (size_t)*count);
}

static void* converse(void* communicator) {
  MPI_Comm own;
  MPI_Comm_dup(*(MPI_Comm*)communicator, &own);
  int sum = 0;
  for (int step = 0; step < 100; step++) MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, own); /* converse */
  return NULL;
}

KEEP static void common_work(void) {
  burn(0.02);
  sink += 1;
}

KEEP static void extra_work(void) {
  burn(0.04);
  sink += 2;
}

/* For two seconds, by the first rank's clock. */
static void exchange(int count) {
  int goes_on = 1;
  for (const double end = MPI_Wtime() + 2; goes_on; MPI_Bcast(&goes_on, 1, MPI_INT, 0, WORLD)) {
    for (int step = 0; step < 100; step++)
      MPI_Sendrecv(in, count, MPI_INT, rank ^ 1, 0, out, count, MPI_INT, rank ^ 1, 0, WORLD,
                   MPI_STATUS_IGNORE);
    goes_on = MPI_Wtime() < end;
  }
}

KEEP static void equal_signatures(void) {
  MPI_Datatype four;
  MPI_Type_vector(4, 1, 2, MPI_INT, &four);
  MPI_Type_commit(&four);
  MPI_Bcast(in, rank == 0 ? 1 : 4, rank == 0 ? four : MPI_INT, 0, WORLD);
  MPI_Gather(in, 1, four, out, rank == 1 ? 4 : -1, rank == 1 ? MPI_INT : MPI_DATATYPE_NULL, 1, WORLD);
  MPI_Type_free(&four);
  sink += 1;
}

KEEP static void in_place(void) {
  MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_INT, MPI_MAX, WORLD);
  MPI_Allgather(MPI_IN_PLACE, rank, MPI_DATATYPE_NULL, out, 2, MPI_INT, WORLD);
  MPI_Gather(rank == 0 ? MPI_IN_PLACE : in, rank == 0 ? 77 : 2, rank == 0 ? MPI_DATATYPE_NULL : MPI_INT, out,
             2, MPI_INT, 0, WORLD);
  MPI_Scatter(in, 2, MPI_INT, rank == 0 ? MPI_IN_PLACE : out, rank == 0 ? 0 : 2, MPI_INT, 0, WORLD);
  sink += 1;
}

KEEP static void uneven(void) {
  const int counts[] = {1, 2, 3, 4};
  const int starts[] = {0, 16, 32, 48};
  const int own[] = {rank + 1, rank + 1, rank + 1, rank + 1};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
  MPI_Gatherv(in, rank + 1, MPI_INT, out, rank == 0 ? counts : NULL, starts, MPI_INT, 0, WORLD);
  MPI_Scatterv(in, rank == 0 ? counts : NULL, starts, MPI_INT, out, rank + 1, MPI_INT, 0, WORLD);
  MPI_Allgatherv(in, rank + 1, MPI_INT, out, counts, starts, MPI_INT, WORLD);
  MPI_Alltoallv(in, own, starts, MPI_INT, out, counts, starts, MPI_INT, WORLD);
  MPI_Alltoallw(in, own, starts, types, out, counts, starts, types, WORLD);
  MPI_Reduce_scatter(in, out, counts, MPI_INT, MPI_SUM, WORLD);
  sink += 1;
}

KEEP static void between_groups(void) {
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank % 2, rank, &half);
  MPI_Comm between;
  MPI_Comm merged;
  MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 1, &between);
  MPI_Bcast(in, 1, MPI_INT, rank % 2 == 1 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL, between);
  MPI_Intercomm_merge(between, rank % 2, &merged);
  MPI_Barrier(merged);
  if (rank % 2 == 0) MPI_Barrier(half);
  sink += 1;
}

KEEP static void overlapping(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Request requests[2];
  MPI_Status statuses[2];
  for (int i = 0; i < 2; i++) {
    if ((i + rank) % 2 == 0) {
      MPI_Ibarrier(copy, &requests[i]);
    } else {
      MPI_Iallreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD, &requests[i]);
    }
  }
  MPI_Waitall(2, requests, statuses);
  sink += 1;
}

KEEP static void persistent(void) {
#if MPI_VERSION >= 4
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Barrier_init(WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Bcast_init(in, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &requests[1]);
  MPI_Start(&requests[rank % 2]);
  MPI_Start(&requests[1 - rank % 2]);
  MPI_Waitall(2, requests, statuses);
  if (rank == 0) MPI_Bcast_c(in, 3, MPI_INT, 0, WORLD);
  if (rank != 0) MPI_Bcast(in, 3, MPI_INT, 0, WORLD);
#endif
  sink += 1;
}

KEEP static void reused_handles(void) {
  for (int round = 0; round < 80; round++) {
    MPI_Comm part;
    MPI_Comm_split(WORLD, rank == round % 5 ? MPI_UNDEFINED : (rank + round) % 3 / 2, -rank, &part);
    if (part == MPI_COMM_NULL) continue;
    if ((rank + round) % 3 / 2 == 0) MPI_Barrier(part);
    MPI_Bcast(in, round, MPI_INT, 0, part);
    MPI_Comm_free(&part);
  }
  sink += 1;
}

KEEP static void groups_of_their_own(void) {
  MPI_Group all;
  MPI_Group own;
  MPI_Comm part;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 2, (int[]){rank / 2 * 2, rank / 2 * 2 + 1}, &own);
  MPI_Comm_create(WORLD, own, &part);
  if (rank < 2) MPI_Barrier(part);
  MPI_Comm_free(&part);
  MPI_Comm_create_group(WORLD, own, 0, &part);
  if (rank >= 2) MPI_Barrier(part);
  sink += 1;
}

KEEP static void own_operations(void) {
  MPI_Op unused;
  MPI_Op own;
  if (rank == 1) MPI_Op_create(keep_first, 1, &unused);
  MPI_Op_create(keep_first, 1, &own);
  MPI_Allreduce(in, out, 1, MPI_INT, own, WORLD);
  sink += 1;
}

KEEP static void many_sizes_and_roots(void) {
  for (int step = 0; step < 400; step++) {
    if (rank == step % size) MPI_Bcast(in, step, MPI_INT, rank, WORLD);
    if (rank != step % size) MPI_Bcast(out, step, MPI_INT, step % size, WORLD);
  }
  sink += 1;
}

KEEP static void all_sound(void) {
  equal_signatures();
  in_place();
  uneven();
  between_groups();
  overlapping();
  persistent();
  groups_of_their_own();
  own_operations();
  many_sizes_and_roots();
  reused_handles();
  sink += 1;
}

KEEP static void threads(void) {
  pthread_t others[3];
  MPI_Comm copies[3];
  for (int i = 0; i < 3; i++) MPI_Comm_dup(WORLD, &copies[i]);
  for (int i = 0; i < 3; i++) pthread_create(&others[i], NULL, converse, (void*)&copies[i]);
  for (int i = 0; i < 3; i++) pthread_join(others[i], NULL);
  sink += 1;
}

KEEP static void in_turn(void) {
  double waited = 0;
  for (int step = 0; step < 60; step++) {
    common_work();
    if (step % size == rank) extra_work();
    const double start = MPI_Wtime();
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD); /* in_turn */
    waited += MPI_Wtime() - start;
  }
  printf("%f\n", waited);
  sink += 1;
}

KEEP static void all_at_once(void) {
  for (int step = 0; step < 60; step++) {
    common_work();
    if (step % 2 == 0) extra_work();
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD);
  }
  sink += 1;
}

KEEP static void small_messages(void) {
  exchange(1);
  sink += 1;
}

KEEP static void large_messages(void) {
  exchange(large);
  sink += 1;
}

int main(int count, char** words) {
  static const struct Case cases[] = {CASE(equal_signatures), CASE(in_place),
                                      CASE(uneven),           CASE(between_groups),
                                      CASE(overlapping),      CASE(persistent),
                                      CASE(reused_handles),   CASE(groups_of_their_own),
                                      CASE(own_operations),   CASE(many_sizes_and_roots),
                                      CASE(all_sound),        CASE(threads),
                                      CASE(in_turn),          CASE(all_at_once),
                                      CASE(small_messages),   CASE(large_messages)};
  return run_case(count, words, cases, sizeof cases / sizeof *cases);
}
