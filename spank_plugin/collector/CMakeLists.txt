add_subdirectory(unwind)
add_subdirectory(python)
add_subdirectory(record)
add_subdirectory(track)
add_subdirectory(sources)
add_subdirectory(probes)

jobwake_folder(jobwake_collector
  SOURCES collector.cpp job_output.cpp kill_reason.cpp privileges.cpp rounds.cpp sample_batch.cpp saver.cpp serve.cpp surveys.cpp
          worker_pool.cpp
  USES jobwake_arch jobwake_binary jobwake_board jobwake_causes jobwake_config jobwake_frames jobwake_perf
       jobwake_probes jobwake_protocol jobwake_python jobwake_record jobwake_recording jobwake_slurm_account
       jobwake_sources jobwake_sys jobwake_track jobwake_unwind)

add_executable(jobwake-collector main.cpp)
target_link_libraries(jobwake-collector PRIVATE jobwake_collector jobwake_config jobwake_perf jobwake_protocol
  jobwake_recording jobwake_sys jobwake_unwind)
jobwake_install(jobwake-collector ${JOBWAKE_PRIVATE_DIR})
