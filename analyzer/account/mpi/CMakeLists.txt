jobwake_folder(jobwake_mpi_account
  SOURCES call_sites.cpp divergence.cpp mismatch_words.cpp mismatches.cpp
  USES jobwake_format jobwake_frames jobwake_recording jobwake_symbols jobwake_sys)
