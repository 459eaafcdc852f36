jobwake_folder(jobwake_sys
  SOURCES cgroup.cpp cpus.cpp file.cpp fmt_library.cpp installation.cpp process.cpp ranges.cpp text.cpp user.cpp
  USES headers::FMT ${CMAKE_DL_LIBS})
set_source_files_properties(fmt_library.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fkeep-inline-functions)
