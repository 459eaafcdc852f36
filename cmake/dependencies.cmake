# Finds the libraries that the product needs. C++ libraries are used header-only, so that no
# installed file depends on libstdc++.so: compiler modules put old ones first in LD_LIBRARY_PATH.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

function(jobwake_header_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(headers::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(headers::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_compile_definitions(headers::${name} INTERFACE ${ARGN})
endfunction()

jobwake_header_library(CLI11 CLI/CLI.hpp)
jobwake_header_library(FMT fmt/format.h FMT_HEADER_ONLY)
jobwake_header_library(JSON nlohmann/json.hpp)
jobwake_header_library(PROTOZERO protozero/pbf_reader.hpp)
jobwake_header_library(SLURM slurm/spank.h)
jobwake_header_library(TOML toml++/toml.h TOML_HEADER_ONLY=1)
