jobwake_folder(jobwake_nightly_print
  SOURCES night_csv.cpp night_json.cpp night_page.cpp night_prometheus.cpp night_text.cpp night_words.cpp
          job_links.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_format jobwake_frames jobwake_html jobwake_jobs jobwake_mpi_account jobwake_nightly
       jobwake_recording jobwake_slurm_account jobwake_symbols jobwake_sys)
