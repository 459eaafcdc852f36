add_subdirectory(unwind)
add_subdirectory(python)
add_subdirectory(record)
add_subdirectory(track)
add_subdirectory(gpu)
add_subdirectory(perf)
add_subdirectory(signal)

jobwake_folder(jobwake_collector
  SOURCES aside_watch.cpp collector.cpp failure_watch.cpp hold_watch.cpp inspections.cpp kill_reason.cpp
          memory_guard.cpp memory_limit.cpp privileges.cpp round.cpp serve.cpp worker_pool.cpp
  USES jobwake_gpu_watch jobwake_perf jobwake_signal jobwake_slurm_account)

add_executable(jobwake-collector main.cpp)
target_link_libraries(jobwake-collector PRIVATE jobwake_collector)
jobwake_install(jobwake-collector ${JOBWAKE_PRIVATE_DIR})
