find_package(GTest REQUIRED)
include(GoogleTest)
pkg_check_modules(UNWIND REQUIRED IMPORTED_TARGET libunwind-generic)

# jobwake_tests(NAME [TIMED] SOURCES file... USES target...): one program of GoogleTest tests. TIMED ones compare
# shares of time on a small machine, so they run alone; the others mostly wait, and run side by side.
function(jobwake_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "TIMED" "" "SOURCES;USES")
  add_executable(${name} ${ARG_SOURCES})
  target_precompile_headers(${name} REUSE_FROM test_headers)
  target_compile_options(${name} PRIVATE -fPIC)  # As the precompiled headers are, and not -fPIE.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_link_libraries(${name} PRIVATE jobwake_test_support GTest::gmock_main ${ARG_USES})
  gtest_discover_tests(${name} NO_PRETTY_VALUES PROPERTIES TIMEOUT 600 RUN_SERIAL ${ARG_TIMED})
endfunction()

add_subdirectory(mocks)
add_subdirectory(programs)
add_subdirectory(fuzz)
# Test code compiles several times faster unoptimised.
string(REPLACE ${JOBWAKE_OPTIMIZE} "-O0" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
jobwake_precompiled(test_headers <gmock/gmock.h> <nlohmann/json.hpp>)
target_link_libraries(test_headers PRIVATE GTest::gmock)
# The folders below add their system tests to these two: in more programs, the same templates would be compiled and
# linted again for each.
jobwake_tests(system_tests
  USES jobwake_account jobwake_admin jobwake_config jobwake_gpu_code jobwake_jobs jobwake_nightly jobwake_recording
       jobwake_slurm_account jobwake_sys)
jobwake_tests(timed_tests TIMED
  USES jobwake_arch jobwake_board jobwake_frames jobwake_recording jobwake_sys)
add_subdirectory(support)
add_subdirectory(unit)
add_subdirectory(system)
add_subdirectory(deaths)
add_subdirectory(runtimes)
add_subdirectory(report)
add_subdirectory(site)
add_subdirectory(gpu)
add_subdirectory(bench)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/long_tests.cmake)
