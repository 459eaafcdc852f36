jobwake_folder(jobwake_unasked
  SOURCES cancel_scope.cpp job_mail.cpp job_verdict.cpp watch.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_gpu jobwake_jobs jobwake_mpi_account
       jobwake_recording jobwake_report jobwake_slurm_account jobwake_symbols jobwake_sys)
