jobwake_folder(jobwake_launch
  SOURCES assignment.cpp closing_lines.cpp helper.cpp injection.cpp oom_count.cpp perf_events.cpp supervisor.cpp
  USES jobwake_board jobwake_protocol)
