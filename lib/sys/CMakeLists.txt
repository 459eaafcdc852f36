jobwake_folder(jobwake_sys
  SOURCES thread_ids.cpp acting_as.cpp cgroup.cpp confined_process.cpp cpus.cpp file.cpp installation.cpp named_file.cpp path_patterns.cpp
          process.cpp ranges.cpp secret_names.cpp secret_spans.cpp secret_values.cpp secrets.cpp
          standard_streams.cpp text.cpp unicode.cpp user.cpp whole_file.cpp
  USES headers::FMT Threads::Threads ${CMAKE_DL_LIBS} rt)

# Only GCC can be made to emit inline functions that nothing calls; the linter emits no code.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU OR JOBWAKE_FOR_LINTER)
  target_sources(jobwake_sys PRIVATE fmt_library.cpp)
  set_source_files_properties(fmt_library.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fkeep-inline-functions)
else()
  target_compile_definitions(headers::FMT INTERFACE FMT_HEADER_ONLY)
endif()
