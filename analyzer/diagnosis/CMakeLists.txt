jobwake_folder(jobwake_diagnosis
  SOURCES classes.cpp common_clock.cpp diagnose.cpp hang.cpp positions.cpp runtimes.cpp
          slurm_word.cpp stacks.cpp standing_at.cpp step_end.cpp subject.cpp wait_graph.cpp
  USES jobwake_config jobwake_jobs jobwake_symbols jobwake_slurm_account)
