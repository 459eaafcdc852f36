jobwake_folder(jobwake_slurm_account
  SOURCES account.cpp
  USES jobwake_sys)
