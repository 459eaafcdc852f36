jobwake_folder(jobwake_gpu_code
  SOURCES architecture.cpp entry.cpp fatbin.cpp find.cpp hip_bundle.cpp scan.cpp
  USES jobwake_sys PkgConfig::ELF PkgConfig::LZ4 PkgConfig::ZSTD PkgConfig::XXHASH)
