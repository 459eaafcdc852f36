jobwake_folder(jobwake_diagnose
  SOURCES classes.cpp common_clock.cpp diagnose.cpp evidence.cpp hang.cpp message_words.cpp positions.cpp
          remedy.cpp runtimes.cpp slurm_word.cpp stacks.cpp standing_at.cpp step_end.cpp subject.cpp
          verdict.cpp wait_graph.cpp words.cpp
  USES jobwake_account jobwake_binary jobwake_config jobwake_debug_files jobwake_format jobwake_frames jobwake_gpu
       jobwake_jobs jobwake_live jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys)
