jobwake_folder(jobwake_ending
  SOURCES common_clock.cpp evidence.cpp family.cpp inquiry.cpp job_ending.cpp kills.cpp rank_ends.cpp singletons.cpp
          slurm_word.cpp step_end.cpp step_story.cpp subject.cpp
  USES jobwake_config jobwake_jobs jobwake_recording jobwake_slurm_account jobwake_sys)
