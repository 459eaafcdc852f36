jobwake_folder(jobwake_list
  SOURCES job_filter.cpp job_list.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_format jobwake_frames jobwake_gpu jobwake_jobs jobwake_mpi_account jobwake_recording
       jobwake_slurm_account jobwake_symbols jobwake_sys)
