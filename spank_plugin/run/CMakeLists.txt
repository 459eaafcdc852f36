jobwake_folder(jobwake_run
  SOURCES command.cpp
  USES jobwake_sys)

add_executable(jobwake-run main.cpp)
target_link_libraries(jobwake-run PRIVATE jobwake_arch jobwake_board jobwake_config jobwake_launch jobwake_protocol
  jobwake_recording jobwake_run jobwake_sys)
jobwake_install(jobwake-run ${JOBWAKE_PRIVATE_DIR})
