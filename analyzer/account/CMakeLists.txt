jobwake_folder(jobwake_account
  SOURCES nameless_code.cpp allocation.cpp build_profile.cpp call_tree.cpp core_account.cpp course.cpp coverage.cpp gpu_ledger.cpp
          kernel_links.cpp members.cpp own_code.cpp programs.cpp rank_sums.cpp rankings.cpp read_job.cpp sentences.cpp
          thread_time.cpp traffic.cpp wording.cpp
          costs/cost_ledger.cpp costs/file_rows.cpp costs/request_ledger.cpp costs/thread_origins.cpp costs/time_limit.cpp
  USES jobwake_binary jobwake_config jobwake_debug_files jobwake_ending jobwake_format jobwake_frames jobwake_gpu
       jobwake_gpu_code jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_slurm_account jobwake_symbols
       jobwake_sys)
