jobwake_folder(jobwake_nightly
  SOURCES breakdowns.cpp concerns.cpp failures.cpp gather.cpp guarded_workers.cpp night.cpp night_coverage.cpp
          request.cpp span.cpp summarize.cpp summary_cache.cpp suspects.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_gpu jobwake_jobs jobwake_mpi_account
       jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys jobwake_upkeep)
