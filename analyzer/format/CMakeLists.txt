jobwake_folder(jobwake_format
  SOURCES amounts.cpp json.cpp progress_line.cpp table.cpp terminal.cpp
  USES jobwake_sys headers::JSON)
