jobwake_folder(jobwake_run
  SOURCES command.cpp
  USES jobwake_launch)

add_executable(jobwake-run main.cpp)
target_link_libraries(jobwake-run PRIVATE jobwake_run)
jobwake_install(jobwake-run ${JOBWAKE_PRIVATE_DIR})
