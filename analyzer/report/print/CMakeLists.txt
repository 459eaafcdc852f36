jobwake_folder(jobwake_report_print
  SOURCES gpu_report_json.cpp gpu_report_text.cpp heat.cpp rank_groups.cpp report_json.cpp report_page.cpp
          report_text.cpp shown_tree.cpp source_lines.cpp
          page_lists.cpp page_marks.cpp
  USES jobwake_account jobwake_account_print jobwake_binary jobwake_causes jobwake_config jobwake_debug_files
       jobwake_diagnose jobwake_diagnose_print jobwake_ending jobwake_findings jobwake_format jobwake_frames
       jobwake_gpu jobwake_html jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_report
       jobwake_slurm_account jobwake_symbols jobwake_sys)
