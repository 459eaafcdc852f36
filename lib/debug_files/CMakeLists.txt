jobwake_folder(jobwake_debug_files
  SOURCES linked_files.cpp module_files.cpp unpacked_elf.cpp
  USES jobwake_binary jobwake_recording jobwake_sys PkgConfig::ZLIB PkgConfig::ZSTD)
