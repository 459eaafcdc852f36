jobwake_folder(jobwake_symbols
  SOURCES debug_info.cpp demangle.cpp module_files.cpp short_name.cpp symbolizer.cpp unpacked_elf.cpp
  USES jobwake_binary jobwake_recording PkgConfig::ZLIB)
