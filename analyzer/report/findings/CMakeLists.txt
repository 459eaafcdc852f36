jobwake_folder(jobwake_findings
  SOURCES balance.cpp collective_mismatch.cpp cores.cpp findings.cpp gpu_findings.cpp memory.cpp openmp.cpp singleton_ranks.cpp step_view.cpp
          too_short.cpp waiting.cpp
  USES jobwake_account jobwake_binary jobwake_config jobwake_debug_files jobwake_ending jobwake_format jobwake_frames
       jobwake_gpu jobwake_gpu_code jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_slurm_account
       jobwake_symbols jobwake_sys)
