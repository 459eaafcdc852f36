jobwake_folder(jobwake_cubins_print
  SOURCES listing_json.cpp listing_text.cpp
  USES jobwake_account_print jobwake_cubins jobwake_format jobwake_symbols jobwake_sys)
