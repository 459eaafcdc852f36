jobwake_folder(jobwake_diff_print
  SOURCES difference_formats.cpp
  USES jobwake_account jobwake_account_print jobwake_binary jobwake_causes jobwake_config jobwake_debug_files
       jobwake_diagnose jobwake_diff jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_gpu
       jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_report jobwake_report_print jobwake_slurm_account
       jobwake_symbols jobwake_sys)
