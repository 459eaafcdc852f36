jobwake_folder(jobwake_test_support
  SOURCES cluster.cpp diagnosed.cpp folded.cpp own_stack.cpp sandbox.cpp shell.cpp
  USES jobwake_track headers::JSON GTest::gmock
  PRECOMPILED test_headers)
target_compile_definitions(jobwake_test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" CMAKE_PROGRAM="${CMAKE_COMMAND}")

add_library(test_main OBJECT main.cpp)
target_precompile_headers(test_main REUSE_FROM test_headers)
target_link_libraries(test_main PRIVATE jobwake_test_support)
