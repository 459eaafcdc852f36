jobwake_folder(jobwake_account_print
  SOURCES gpu_words.cpp job_json.cpp
  USES jobwake_account jobwake_binary jobwake_debug_files jobwake_format jobwake_frames jobwake_gpu jobwake_gpu_code
       jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys)
