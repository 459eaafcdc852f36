cmake_minimum_required(VERSION 3.22)
project(jobwake VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "jobwake supports Linux on x86-64 only, not ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(JOBWAKE_ARCH_DIR ${PROJECT_SOURCE_DIR}/lib/arch/${CMAKE_SYSTEM_PROCESSOR})

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(JOBWAKE_WERROR "Treat compiler warnings as errors" OFF)
set(JOBWAKE_CARRY "" CACHE PATH "A directory of shared libraries, of which those that are needed are installed too")
set(JOBWAKE_OPTIMIZE -O2 CACHE STRING "The optimisation of a Release build")
set(JOBWAKE_SANITIZE "" CACHE STRING "Sanitizers for the unit tests and the fuzzer, as in address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" ${JOBWAKE_OPTIMIZE} CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The header-only libraries cost seconds in every file that uses them, so each folder is compiled as one.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The build tree has the installed layout, because the parts find each other by relative path.
set(JOBWAKE_PRIVATE_DIR lib/jobwake)
set(JOBWAKE_STAGE ${PROJECT_BINARY_DIR}/stage)

if(JOBWAKE_SANITIZE)
  add_compile_options(-fsanitize=${JOBWAKE_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${JOBWAKE_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(lib)
add_subdirectory(config)
add_subdirectory(spank_plugin)
add_subdirectory(analyzer)
add_subdirectory(share)

install(FILES config/jobwake.example.toml DESTINATION share/jobwake)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/jobwake)
install(DIRECTORY docs DESTINATION share/doc/jobwake)
include(cmake/packages.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
