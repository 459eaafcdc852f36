jobwake_folder(jobwake_jobs
  SOURCES latest_recordings.cpp job_name.cpp lookup.cpp near_jobs.cpp node_recordings.cpp outline.cpp rank_process.cpp
          running_jobs.cpp runs.cpp store_choice.cpp store_index.cpp true_owner.cpp unobserved_cpu.cpp
  USES jobwake_config jobwake_recording jobwake_slurm_account jobwake_sys)
