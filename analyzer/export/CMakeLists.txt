jobwake_folder(jobwake_export
  SOURCES csv.cpp folded.cpp pprof.cpp spots.cpp trace.cpp
  USES jobwake_account jobwake_binary jobwake_debug_files jobwake_format jobwake_frames jobwake_gpu jobwake_jobs
       jobwake_mpi_account jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys PkgConfig::ZLIB
       headers::JSON headers::PROTOZERO)
