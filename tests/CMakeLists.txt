find_package(GTest REQUIRED)
include(GoogleTest)
pkg_check_modules(UNWIND REQUIRED IMPORTED_TARGET libunwind-generic)

# jobwake_tests(NAME SOURCES file... USES target...): one program of GoogleTest tests.
function(jobwake_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE jobwake_test_support GTest::gtest_main ${ARG_USES})
  # The tests run real programs against the clock of a small machine, so one at a time.
  gtest_discover_tests(${name} NO_PRETTY_VALUES PROPERTIES TIMEOUT 600 RUN_SERIAL ON)
endfunction()

add_subdirectory(programs)
# Test code compiles several times faster unoptimised.
string(REPLACE "-O2" "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_subdirectory(support)
add_subdirectory(unit)
add_subdirectory(system)
add_subdirectory(bench)
