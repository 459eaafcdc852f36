add_executable(jobwake-node main.cpp)
target_link_libraries(jobwake-node PRIVATE jobwake_board jobwake_record)
jobwake_install(jobwake-node ${JOBWAKE_PRIVATE_DIR})
