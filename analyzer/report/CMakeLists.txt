jobwake_folder(jobwake_report
  SOURCES next_step.cpp report.cpp step_summary.cpp
  USES jobwake_account jobwake_diagnose jobwake_findings jobwake_jobs jobwake_symbols jobwake_sys)
