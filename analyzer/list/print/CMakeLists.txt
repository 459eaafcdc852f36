jobwake_folder(jobwake_list_print
  SOURCES list_formats.cpp
  USES jobwake_account jobwake_account_print jobwake_binary jobwake_config jobwake_debug_files jobwake_format
       jobwake_frames jobwake_gpu jobwake_jobs jobwake_list jobwake_mpi_account jobwake_recording
       jobwake_slurm_account jobwake_symbols jobwake_sys)
