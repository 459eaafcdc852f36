jobwake_folder(jobwake_admin_print
  SOURCES admin_formats.cpp
  USES jobwake_admin jobwake_format jobwake_sys)
