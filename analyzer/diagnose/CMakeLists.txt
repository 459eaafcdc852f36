jobwake_folder(jobwake_diagnose
  SOURCES cause_finder.cpp classes.cpp diagnose.cpp diagnose_job.cpp ending_causes.cpp failure_words.cpp hang.cpp
          headline.cpp logged_ranks.cpp logged_waits.cpp message_words.cpp mpi_evidence.cpp unmatched.cpp
          output_file.cpp positions.cpp remedy.cpp runtimes.cpp signature.cpp stacks.cpp
          standing_at.cpp starved_rank.cpp task_groups.cpp wait_graph.cpp words.cpp
          chain_words.cpp node_threads.cpp prospect.cpp rank_call.cpp rank_waits.cpp wait_follower.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_ending jobwake_format
       jobwake_frames jobwake_gpu jobwake_jobs jobwake_live jobwake_mpi_account jobwake_recording
       jobwake_slurm_account jobwake_symbols jobwake_sys)
