jobwake_folder(jobwake_live
  SOURCES as_owner.cpp debugging.cpp on_nodes.cpp
  USES jobwake_config jobwake_jobs jobwake_recording jobwake_slurm_account jobwake_sys)
