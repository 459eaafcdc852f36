jobwake_folder(jobwake_launch
  SOURCES bpf.cpp excerpt_program.cpp forwarded_events.cpp assignment.cpp closing_lines.cpp helper.cpp injection.cpp oom_count.cpp perf_events.cpp supervisor.cpp
          task_usage.cpp
  USES jobwake_arch jobwake_board jobwake_config jobwake_protocol jobwake_recording jobwake_sys)

# A task's own program is judged by the same code as those that it starts.
target_sources(jobwake_launch PRIVATE ../rank/static_runtime.cpp)
target_include_directories(jobwake_launch PRIVATE ${PROJECT_BINARY_DIR}/include/jobwake_rank_code)
