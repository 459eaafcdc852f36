jobwake_folder(jobwake_admin_print
  SOURCES admin_formats.cpp
  USES jobwake_admin jobwake_config jobwake_format jobwake_jobs jobwake_recording jobwake_sys)
