jobwake_folder(jobwake_diagnose_print
  SOURCES diagnosis_dot.cpp diagnosis_json.cpp diagnosis_text.cpp merged_tree.cpp runtimes_text.cpp
          stack_text.cpp task_groups_formats.cpp
  USES jobwake_account jobwake_account_print jobwake_binary jobwake_causes jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_format jobwake_frames jobwake_gpu jobwake_jobs jobwake_mpi_account jobwake_recording
       jobwake_slurm_account jobwake_symbols jobwake_sys)
