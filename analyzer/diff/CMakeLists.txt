jobwake_folder(jobwake_diff
  SOURCES change_words.cpp difference.cpp
  USES jobwake_account jobwake_format jobwake_report jobwake_symbols jobwake_sys)
