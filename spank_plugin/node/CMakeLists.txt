jobwake_folder(jobwake_node
  SOURCES step_process.cpp
  USES jobwake_board)

add_executable(jobwake-node main.cpp)
target_link_libraries(jobwake-node PRIVATE jobwake_node jobwake_record)
jobwake_install(jobwake-node ${JOBWAKE_PRIVATE_DIR})
