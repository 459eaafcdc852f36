jobwake_folder(jobwake_export
  SOURCES csv.cpp folded.cpp pprof.cpp spots.cpp trace.cpp
  USES jobwake_account jobwake_format jobwake_symbols jobwake_sys PkgConfig::ZLIB headers::JSON
       headers::PROTOZERO)
