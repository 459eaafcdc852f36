jobwake_folder(jobwake_findings
  SOURCES balance.cpp collective_mismatch.cpp communication.cpp cores.cpp findings.cpp gpu_findings.cpp io.cpp locks.cpp
          memory.cpp node_pressure.cpp openmp.cpp page_faults.cpp python.cpp request.cpp singleton_ranks.cpp
          slowing_down.cpp step_view.cpp too_short.cpp steady_fall.cpp unoptimized_build.cpp
  USES jobwake_account jobwake_binary jobwake_config jobwake_debug_files jobwake_ending jobwake_format jobwake_frames
       jobwake_gpu jobwake_gpu_code jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_slurm_account
       jobwake_symbols jobwake_sys)
