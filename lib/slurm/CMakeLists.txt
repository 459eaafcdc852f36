jobwake_folder(jobwake_slurm_account
  SOURCES account.cpp ledger.cpp query.cpp
  USES jobwake_sys)
