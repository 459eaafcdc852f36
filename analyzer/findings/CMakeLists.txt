jobwake_folder(jobwake_findings
  SOURCES balance.cpp cores.cpp findings.cpp gpu_findings.cpp memory.cpp openmp.cpp step_view.cpp
          too_short.cpp waiting.cpp
  USES jobwake_config jobwake_profile)
