jobwake_folder(jobwake_report_print
  SOURCES gpu_report_json.cpp gpu_report_text.cpp heat.cpp rank_groups.cpp report_json.cpp report_page.cpp
          report_text.cpp shown_tree.cpp source_lines.cpp
  USES jobwake_account jobwake_account_print jobwake_diagnose_print jobwake_format jobwake_html jobwake_jobs
       jobwake_report jobwake_symbols jobwake_sys)
