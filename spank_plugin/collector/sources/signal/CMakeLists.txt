jobwake_folder(jobwake_signal
  SOURCES epoch_mappings.cpp signal_source.cpp
  USES jobwake_board jobwake_track)
