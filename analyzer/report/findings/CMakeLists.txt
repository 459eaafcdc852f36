jobwake_folder(jobwake_findings
  SOURCES balance.cpp cores.cpp findings.cpp gpu_findings.cpp memory.cpp openmp.cpp step_view.cpp
          too_short.cpp waiting.cpp
  USES jobwake_account jobwake_config jobwake_format jobwake_frames jobwake_gpu_code jobwake_jobs
       jobwake_symbols jobwake_sys)
