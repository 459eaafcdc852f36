jobwake_folder(jobwake_diagnosis
  SOURCES causes.cpp classes.cpp common_clock.cpp diagnose.cpp hang.cpp positions.cpp slurm_word.cpp stacks.cpp
          standing_at.cpp subject.cpp
  USES jobwake_jobs jobwake_symbols jobwake_slurm_account)
