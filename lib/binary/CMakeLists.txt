jobwake_folder(jobwake_binary
  SOURCES elf_file.cpp function_index.cpp symbols.cpp unwind_ranges.cpp
  USES jobwake_sys PkgConfig::ELF PkgConfig::DW)
