/* What the programs that test MPI's calls share. Each runs the case that its first argument names, on four
 * ranks. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "burn.h"

enum { large = 1 << 18 };
static int rank;
static int size;
static int in[large];
static int out[large];
#define WORLD MPI_COMM_WORLD

struct Case {
  const char* name;
  void (*run)(void);
};
#define CASE(name) \
  { #name, name }

static int run_case(int count, char** words, const struct Case* cases, size_t case_count) {
  int level = 0;
  const char* name = count > 1 ? words[1] : "";
  MPI_Init_thread(&count, &words, strstr(name, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  size_t found = 0;
  while (found < case_count && strcmp(cases[found].name, name) != 0) found++;
  if (found == case_count) MPI_Abort(WORLD, 2);
  cases[found].run();
  MPI_Finalize();
  return 0;
}
