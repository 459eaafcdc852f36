jobwake_folder(jobwake_symbols
  SOURCES debug_info.cpp demangle.cpp short_name.cpp symbolizer.cpp
  USES jobwake_debug_files)
