/* Programs that use MPI wrongly. A comment with the name of a case marks the call that is to be named. */
#include "mpi_world.h"

KEEP static void other_call(void) {
  if (rank == 2) {
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD); /* other_call */
  } else {
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD);
  }
  sink += 1;
}

KEEP static void barrier_for_sum(void) {
  if (rank == 2) {
    MPI_Barrier(WORLD); /* barrier_for_sum */
  } else {
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD);
  }
  sink += 1;
}

KEEP static void late_other_call(void) {
  for (int step = 1; step <= 1500; step++) {
    if (rank == 2 && step == 1204) {
      MPI_Bcast(in, 1, MPI_INT, 0, WORLD); /* late_other_call */
    } else {
      MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD);
    }
  }
  sink += 1;
}

KEEP static void swapped(void) {
  if (rank != 2) MPI_Barrier(WORLD);
  MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD); /* swapped */
  if (rank == 2) MPI_Barrier(WORLD);
  sink += 1;
}

KEEP static void not_blocking(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 2) {
    MPI_Ibarrier(WORLD, &request); /* not_blocking */
  } else {
    MPI_Barrier(WORLD);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void on_a_half(void) {
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank % 2, rank, &half);
  if (rank == 2) {
    MPI_Barrier(half); /* on_a_half */
  } else {
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, half);
  }
  sink += 1;
}

KEEP static void on_a_grid(void) {
  MPI_Comm grid;
  MPI_Comm row;
  MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
  MPI_Cart_sub(grid, (int[]){0, 1}, &row);
  if (rank == 2) {
    MPI_Barrier(row); /* on_a_grid */
  } else {
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, row);
  }
  sink += 1;
}

KEEP static void lone_split(void) {
  MPI_Comm part;
  if (rank == 2) {
    MPI_Comm_split(WORLD, 0, 0, &part); /* lone_split */
  } else {
    MPI_Barrier(WORLD);
  }
  sink += 1;
}

KEEP static void other_root(void) {
  MPI_Bcast(in, large, MPI_INT, rank == 2 ? 1 : 0, WORLD); /* other_root */
  sink += 1;
}

KEEP static void no_root(void) {
  MPI_Bcast(in, 1, MPI_INT, (rank + 1) % size, WORLD); /* no_root */
  sink += 1;
}

KEEP static void own_root(void) {
  MPI_Bcast(in, 1, MPI_INT, rank == 2 ? 2 : 0, WORLD); /* own_root */
  sink += 1;
}

KEEP static void gather_root(void) {
  MPI_Gather(in, 1, MPI_INT, out, 1, MPI_INT, rank == 2 ? 2 : 0, WORLD); /* gather_root */
  sink += 1;
}

KEEP static void other_op(void) {
  MPI_Allreduce(in, out, 1, MPI_INT, rank == 2 ? MPI_MAX : MPI_SUM, WORLD); /* other_op */
  sink += 1;
}

KEEP static void op_once(void) {
  for (int step = 1; step <= 1500; step++) {
    const int is_max = step % 2 == 0 || (rank == 2 && step == 701);
    MPI_Allreduce(in, out, 1, MPI_INT, is_max ? MPI_MAX : MPI_SUM, WORLD); /* op_once */
  }
  sink += 1;
}

KEEP static void op_on_a_freed(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Reduce(in, out, 1, MPI_INT, rank == 2 ? MPI_MIN : MPI_SUM, 0, copy); /* op_on_a_freed */
  MPI_Comm_free(&copy);
  sink += 1;
}

KEEP static void other_count(void) {
  MPI_Bcast(in, rank == 2 ? 8 : 4, MPI_INT, 0, WORLD); /* other_count */
  sink += 1;
}

KEEP static void other_type(void) {
  MPI_Bcast(in, 4, rank == 2 ? MPI_DOUBLE : MPI_FLOAT, 0, WORLD); /* other_type */
  sink += 1;
}

KEEP static void truncated(void) {
  MPI_Bcast(in, rank == 2 ? 2 : 4, MPI_INT, 0, WORLD); /* truncated */
  sink += 1;
}

KEEP static void size_once(void) {
  for (int step = 1; step <= 300; step++) {
    const int count = step + (rank == 3 && step == 150 ? 1 : 0);
    MPI_Bcast(in, count, MPI_INT, 0, WORLD); /* size_once */
    MPI_Barrier(WORLD);
  }
  sink += 1;
}

KEEP static void gather_size(void) {
  MPI_Gather(in, rank == 3 ? 1 : 2, MPI_INT, out, 2, MPI_INT, 0, WORLD); /* gather_size */
  sink += 1;
}

KEEP static void skips(void) {
  if (rank != 2) MPI_Barrier(WORLD); /* skips */
  sink += 1;
}

KEEP static void fewer_steps(void) {
  for (int step = rank == 2 ? 1 : 0; step < 50; step++) {
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD); /* fewer_steps */
  }
  sink += 1;
}

KEEP static void only_the_root(void) {
  if (rank == 0) MPI_Bcast(in, 1, MPI_INT, 0, WORLD); /* only_the_root */
  sink += 1;
}

KEEP static void never_waited_for(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank != 2) MPI_Ibarrier(WORLD, &request); /* never_waited_for */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void both_receive(void) {
  if (rank == 0) {
    MPI_Recv(out, 1, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE);
  }
  if (rank == 1) {
    MPI_Recv(out, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(WORLD);
  sink += 1;
}

KEEP static void ring_of_sends(void) {
  MPI_Send(in, large, MPI_INT, (rank + 1) % size, 5, WORLD);
  MPI_Recv(out, large, MPI_INT, (rank + size - 1) % size, 5, WORLD, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void both_ssend(void) {
  if (rank == 0) {
    MPI_Ssend(in, 1, MPI_INT, 1, 4, WORLD);
  }
  if (rank == 1) {
    MPI_Ssend(in, 1, MPI_INT, 0, 4, WORLD);
  }
  sink += 1;
}

KEEP static void both_wait(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank < 2) MPI_Irecv(out, 1, MPI_INT, 1 - rank, 6, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void both_probe(void) {
  if (rank < 2) MPI_Probe(1 - rank, 2, WORLD, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void halo_without_a_send(void) {
  MPI_Request requests[4];
  for (int step = 0; step < 20; step++) {
    for (int side = 0; side < 2; side++) {
      const int peer = (rank + size - 1 + 2 * side) % size;
      const int is_left_out = step == 19 && rank == 2 && peer == 1;
      MPI_Irecv(out + side, 1, MPI_INT, peer, step, WORLD, &requests[side]);
      MPI_Isend(in, 1, MPI_INT, is_left_out ? MPI_PROC_NULL : peer, step, WORLD, &requests[2 + side]);
    }
    MPI_Status statuses[4];
    MPI_Waitall(4, requests, statuses);
    MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD);
  }
  sink += 1;
}

KEEP static void receive_before_barrier(void) {
  if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  if (rank == 0) MPI_Send(in, 1, MPI_INT, 1, 9, WORLD);
  sink += 1;
}

KEEP static void two_communicators(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  MPI_Barrier(rank == 2 ? copy : WORLD);
  MPI_Barrier(rank == 2 ? WORLD : copy);
  sink += 1;
}

KEEP static void never_sent(void) {
  if (rank == 1) MPI_Recv(out, 1, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
  sink += 1;
}

KEEP static void never_received(void) {
  if (rank == 0) MPI_Send(in, large, MPI_INT, 1, 8, WORLD);
  sink += 1;
}

KEEP static void one_more_result(void) {
  for (int i = 0; rank == 0 && i < size; i++)
    MPI_Recv(out, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
  if (rank != 0) MPI_Send(in, 1, MPI_INT, 0, 1, WORLD);
  sink += 1;
}

KEEP static void small_with_other_tag(void) {
  if (rank == 0) {
    MPI_Send(in, 1, MPI_INT, 1, 7, WORLD);
  }
  if (rank == 1) {
    MPI_Recv(out, 1, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
  }
  sink += 1;
}

KEEP static void large_with_other_tag(void) {
  if (rank == 0) {
    MPI_Send(in, large, MPI_INT, 1, 7, WORLD);
  }
  if (rank == 1) {
    MPI_Recv(out, large, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
  }
  sink += 1;
}

KEEP static void tag_of_a_later_step(void) {
  for (int step = 0; step < 100; step++) {
    if (rank == 0) {
      MPI_Send(in, 1, MPI_INT, 1, step < 60 ? step : 7, WORLD);
    }
    if (rank == 1) {
      MPI_Recv(out, 1, MPI_INT, 0, step, WORLD, MPI_STATUS_IGNORE);
    }
  }
  sink += 1;
}

KEEP static void any_with_other_tag(void) {
  if (rank == 0) MPI_Recv(out, 1, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, MPI_STATUS_IGNORE);
  if (rank != 0) MPI_Send(in, 1, MPI_INT, 0, 7, WORLD);
  sink += 1;
}

KEEP static void other_communicator(void) {
  MPI_Comm copy;
  MPI_Comm_dup(WORLD, &copy);
  if (rank == 0) {
    MPI_Send(in, 1, MPI_INT, 1, 7, copy);
  }
  if (rank == 1) {
    MPI_Recv(out, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
  }
  sink += 1;
}

int main(int count, char** words) {
  static const struct Case cases[] = {CASE(other_call),
                                      CASE(barrier_for_sum),
                                      CASE(late_other_call),
                                      CASE(swapped),
                                      CASE(not_blocking),
                                      CASE(on_a_half),
                                      CASE(on_a_grid),
                                      CASE(lone_split),
                                      CASE(other_root),
                                      CASE(no_root),
                                      CASE(own_root),
                                      CASE(gather_root),
                                      CASE(other_op),
                                      CASE(op_once),
                                      CASE(op_on_a_freed),
                                      CASE(other_count),
                                      CASE(other_type),
                                      CASE(truncated),
                                      CASE(size_once),
                                      CASE(gather_size),
                                      CASE(skips),
                                      CASE(fewer_steps),
                                      CASE(only_the_root),
                                      CASE(never_waited_for),
                                      CASE(both_receive),
                                      CASE(ring_of_sends),
                                      CASE(both_ssend),
                                      CASE(both_wait),
                                      CASE(both_probe),
                                      CASE(halo_without_a_send),
                                      CASE(receive_before_barrier),
                                      CASE(two_communicators),
                                      CASE(never_sent),
                                      CASE(never_received),
                                      CASE(one_more_result),
                                      CASE(small_with_other_tag),
                                      CASE(large_with_other_tag),
                                      CASE(tag_of_a_later_step),
                                      CASE(any_with_other_tag),
                                      CASE(other_communicator)};
  return run_case(count, words, cases, sizeof cases / sizeof *cases);
}
