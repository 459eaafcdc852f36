/* The options of --profile-calls, for help texts in C and C++. */
#pragma once

#define JOBWAKE_OPTION_LIST                                                          \
  "off, hz=N, source=auto|perf|signal, gpu, inject=off, mpi=off, hold=start|abort, " \
  "on-hang=warn|cancel|off, hold-ranks=LIST, hold-timeout=SECONDS"
