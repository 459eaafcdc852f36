jobwake_folder(jobwake_signal
  SOURCES epoch_mappings.cpp signal_source.cpp
  USES jobwake_arch jobwake_binary jobwake_board jobwake_frames jobwake_python jobwake_record jobwake_recording
       jobwake_sys jobwake_track jobwake_unwind)
