jobwake_folder(jobwake_symbols
  SOURCES cxx_demangler.cpp build_flags.cpp debug_info.cpp debug_reader.cpp demangle.cpp names.cpp short_name.cpp
          rust_demangler.cpp symbolizer.cpp
  USES jobwake_binary jobwake_debug_files jobwake_frames jobwake_recording jobwake_sys ${IBERTY_LIBRARY})

# Only the static C++ library offers the demangler that can be stopped, and the tests link the shared one.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE static_cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE)
add_custom_command(OUTPUT cp-demangle.o COMMAND ${CMAKE_AR} x ${static_cxx_library} cp-demangle.o
  DEPENDS ${static_cxx_library})
target_sources(jobwake_symbols PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cp-demangle.o)
