jobwake_folder(jobwake_export
  SOURCES csv.cpp folded.cpp pprof.cpp spots.cpp trace.cpp
  USES jobwake_profile headers::JSON headers::PROTOZERO PkgConfig::ZLIB)
