jobwake_folder(jobwake_profile
  SOURCES allocation.cpp build_profile.cpp call_tree.cpp coverage.cpp findings.cpp gpu_findings.cpp
          gpu_ledger.cpp kernel_links.cpp members.cpp rank_sums.cpp rankings.cpp thread_time.cpp
  USES jobwake_gpu)
