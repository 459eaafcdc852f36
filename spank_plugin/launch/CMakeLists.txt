jobwake_folder(jobwake_launch
  SOURCES bpf.cpp excerpt_program.cpp forwarded_events.cpp assignment.cpp closing_lines.cpp helper.cpp injection.cpp oom_count.cpp perf_events.cpp supervisor.cpp
          task_usage.cpp
  USES jobwake_arch jobwake_board jobwake_config jobwake_protocol jobwake_recording jobwake_sys)
