jobwake_folder(jobwake_slurm_account
  SOURCES account.cpp job_state.cpp ledger.cpp log_time.cpp nodes.cpp query.cpp
  USES jobwake_sys)
