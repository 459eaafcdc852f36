jobwake_folder(jobwake_perf
  SOURCES perf_source.cpp ring.cpp ring_allowance.cpp
  USES jobwake_arch jobwake_binary jobwake_frames jobwake_protocol jobwake_python jobwake_record jobwake_recording
       jobwake_sys jobwake_track jobwake_unwind)
