jobwake_folder(jobwake_site
  SOURCES digests.cpp index_page.cpp job_pages.cpp pages.cpp private_folder.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_gpu jobwake_html jobwake_jobs
       jobwake_mpi_account jobwake_nightly jobwake_nightly_print jobwake_recording jobwake_report jobwake_report_print
       jobwake_slurm_account jobwake_symbols jobwake_sys jobwake_upkeep)
