jobwake_folder(jobwake_test_support
  SOURCES cluster.cpp diagnosed.cpp folded.cpp own_stack.cpp sandbox.cpp shell.cpp
  USES jobwake_arch jobwake_binary jobwake_recording jobwake_sys jobwake_track jobwake_unwind headers::JSON
       GTest::gmock
  PRECOMPILED test_headers)
target_compile_definitions(jobwake_test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" CMAKE_PROGRAM="${CMAKE_COMMAND}")
