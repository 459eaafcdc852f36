jobwake_folder(jobwake_cubins_print
  SOURCES listing_json.cpp listing_text.cpp
  USES jobwake_account_print jobwake_config jobwake_cubins jobwake_format jobwake_gpu jobwake_gpu_code jobwake_jobs
       jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys)
