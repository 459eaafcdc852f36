jobwake_folder(jobwake_launch
  SOURCES assignment.cpp closing_lines.cpp helper.cpp perf_events.cpp supervisor.cpp
  USES jobwake_protocol)
