add_subdirectory(perf)
add_subdirectory(signal)

jobwake_folder(jobwake_sources
  SOURCES source_choice.cpp
  USES jobwake_perf jobwake_signal)
