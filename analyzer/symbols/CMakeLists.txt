jobwake_folder(jobwake_symbols
  SOURCES debug_info.cpp demangle.cpp symbolizer.cpp
  USES jobwake_binary jobwake_recording)
