# Finds the libraries that the product needs. C++ libraries are used header-only, so that no
# installed file depends on libstdc++.so: compiler modules put old ones first in LD_LIBRARY_PATH.

include(CheckCXXSourceCompiles)
find_package(Threads REQUIRED)
find_package(PkgConfig)

# All that is missing is told at once, at the end.
set(jobwake_lacks "")
macro(jobwake_lack what debian_package rhel_package)
  string(APPEND jobwake_lacks "\n  ${what}\n    Debian and Ubuntu: ${debian_package}; RHEL with EPEL: ${rhel_package}")
endmacro()

set(least_GNU 11)
set(least_Clang 16)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_CXX_COMPILER_ID}}")
  jobwake_lack("GCC ${least_GNU} or Clang ${least_Clang}, or later; ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}"
    g++ gcc-toolset-13)
else()
  set(CMAKE_REQUIRED_LINK_OPTIONS -static-libstdc++)
  check_cxx_source_compiles("#include <string>\nint main(int count, char**) { return std::string(count, 0)[0]; }"
    HAS_STATIC_LIBSTDCXX)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
  if(NOT HAS_STATIC_LIBSTDCXX)
    unset(HAS_STATIC_LIBSTDCXX CACHE)
    jobwake_lack("the static libstdc++" g++ libstdc++-static)
  endif()
endif()
if(NOT PKG_CONFIG_FOUND)
  jobwake_lack(pkg-config pkg-config pkgconf-pkg-config)
endif()

# jobwake_library(NAME MODULE LEAST_VERSION DEBIAN_PACKAGE RHEL_PACKAGE)
macro(jobwake_library name module least)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module}>=${least})
  endif()
  if(NOT ${name}_FOUND)
    jobwake_lack("${module} ${least} or later" ${ARGN})
  endif()
endmacro()

jobwake_library(ELF libelf 0.180 libelf-dev elfutils-libelf-devel)
jobwake_library(DW libdw 0.180 libdw-dev elfutils-devel)
jobwake_library(LZ4 liblz4 1.8 liblz4-dev lz4-devel)
jobwake_library(PCRE2 libpcre2-8 10.32 libpcre2-dev pcre2-devel)
jobwake_library(SECCOMP libseccomp 2.4 libseccomp-dev libseccomp-devel)
jobwake_library(XXHASH libxxhash 0.8 libxxhash-dev xxhash-devel)
jobwake_library(ZLIB zlib 1.2 zlib1g-dev zlib-devel)
jobwake_library(ZSTD libzstd 1.4 libzstd-dev libzstd-devel)
find_library(IBERTY_LIBRARY libiberty.a HINTS /opt/rh/gcc-toolset-13/root/usr/lib64 /usr/lib/x86_64-linux-gnu)
if(NOT IBERTY_LIBRARY)
  jobwake_lack("libiberty of binutils 2.36 or later" libiberty-dev "binutils-devel, or gcc-toolset-13-binutils-devel")
endif()

# jobwake_header_library(NAME HEADER WHAT CONDITION DEBIAN_PACKAGE RHEL_PACKAGE)
# CONDITION is one of the preprocessor's, on the macros of HEADER. Only the library's own folder is put on the search
# path, since a compiler with a sysroot must not see the rest of /usr/include.
function(jobwake_header_library name header what condition)
  find_path(${name}_INCLUDE_DIR ${header})
  set(view ${PROJECT_BINARY_DIR}/libraries/${name})
  get_filename_component(folder ${header} DIRECTORY)
  set(is_too_old TRUE)
  if(${name}_INCLUDE_DIR)
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${${name}_INCLUDE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
    file(CONFIGURE OUTPUT ${view}.cpp CONTENT "#include <${header}>\n#if !(${condition})\n#error\n#endif\n")
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -E -I ${view} ${view}.cpp
      RESULT_VARIABLE is_too_old OUTPUT_QUIET ERROR_QUIET)
  endif()
  if(is_too_old)
    jobwake_lack("${what} or later, or -D${name}_INCLUDE_DIR=DIR for the one that has ${header}" ${ARGN})
    set(jobwake_lacks "${jobwake_lacks}" PARENT_SCOPE)
  endif()
  add_library(headers::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(headers::${name} INTERFACE ${view})
endfunction()

jobwake_header_library(CLI11 CLI/Version.hpp "CLI11 2.1" "CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 201"
  libcli11-dev cli11-devel)
jobwake_header_library(FMT fmt/core.h "fmt 8" "FMT_VERSION >= 80000" libfmt-dev fmt-devel)
jobwake_header_library(JSON nlohmann/json.hpp "nlohmann's JSON 3.9"
  "NLOHMANN_JSON_VERSION_MAJOR * 100 + NLOHMANN_JSON_VERSION_MINOR >= 309" nlohmann-json3-dev json-devel)
jobwake_header_library(PROTOZERO protozero/version.hpp "protozero 1.7" "PROTOZERO_VERSION_CODE >= 10700"
  libprotozero-dev protozero-devel)
jobwake_header_library(SLURM slurm/slurm_version.h "Slurm 22.05" "SLURM_VERSION_NUMBER >= 0x160500"
  libslurm-dev slurm-devel)
jobwake_header_library(TOML toml++/toml.h "toml++ 3.1" "TOML_LIB_MAJOR * 100 + TOML_LIB_MINOR >= 301"
  libtomlplusplus-dev tomlplusplus-devel)
target_compile_definitions(headers::TOML INTERFACE TOML_HEADER_ONLY=1)

if(jobwake_lacks)
  message(FATAL_ERROR "jobwake needs these, which are missing or too old:${jobwake_lacks}\n"
    "On Debian, `./dev packages` builds packages that also run on older systems.")
endif()

# Optional, for the GPU tracer. It needs the toolkit's headers only, and finds the library when it runs.
find_program(NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NVCC)
  file(REAL_PATH ${NVCC}/../.. cuda_root)
  set(cuda_places ${cuda_root} ${cuda_root}/extras/CUPTI ${cuda_root}/targets/x86_64-linux)
endif()
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_places} PATH_SUFFIXES include)
find_path(CUPTI_INCLUDE_DIR cupti_activity.h HINTS ${cuda_places} PATH_SUFFIXES include)
find_library(CUPTI_LIBRARY cupti HINTS ${cuda_places} PATH_SUFFIXES lib64 lib)
if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  add_library(headers::CUPTI INTERFACE IMPORTED GLOBAL)
  target_include_directories(headers::CUPTI INTERFACE ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
else()
  message(STATUS "No CUPTI headers, so the gpu option will trace nothing; set CUDAToolkit_ROOT to find them")
endif()
