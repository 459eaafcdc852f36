jobwake_folder(jobwake_node
  SOURCES step_process.cpp
  USES jobwake_arch jobwake_board jobwake_sys)

add_executable(jobwake-node main.cpp)
target_link_libraries(jobwake-node PRIVATE jobwake_arch jobwake_board jobwake_node jobwake_record jobwake_recording
  jobwake_sys)
jobwake_install(jobwake-node ${JOBWAKE_PRIVATE_DIR})
