add_subdirectory(perf)
add_subdirectory(signal)

jobwake_folder(jobwake_sources
  SOURCES source_choice.cpp
  USES jobwake_arch jobwake_binary jobwake_board jobwake_config jobwake_frames jobwake_perf jobwake_protocol
       jobwake_python jobwake_record jobwake_recording jobwake_signal jobwake_sys jobwake_track jobwake_unwind)
