jobwake_folder(jobwake_cubins
  SOURCES listing.cpp
  USES jobwake_config jobwake_gpu jobwake_gpu_code jobwake_jobs jobwake_recording jobwake_slurm_account jobwake_sys)
