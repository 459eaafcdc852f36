jobwake_folder(jobwake_cluster
  SOURCES breakdowns.cpp concerns.cpp failures.cpp gather.cpp guarded_workers.cpp night.cpp night_coverage.cpp
          signature.cpp span.cpp summarize.cpp summary_cache.cpp suspects.cpp
  USES jobwake_diagnosis jobwake_findings jobwake_upkeep)
