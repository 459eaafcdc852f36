jobwake_folder(jobwake_perf
  SOURCES perf_source.cpp ring.cpp ring_allowance.cpp
  USES jobwake_track jobwake_protocol)
