jobwake_folder(jobwake_debug_files
  SOURCES module_files.cpp unpacked_elf.cpp
  USES jobwake_binary jobwake_recording PkgConfig::ZLIB)
