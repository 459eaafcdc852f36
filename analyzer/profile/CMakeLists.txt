jobwake_folder(jobwake_profile
  SOURCES allocation.cpp build_profile.cpp call_tree.cpp course.cpp coverage.cpp gpu_ledger.cpp kernel_links.cpp
          members.cpp own_code.cpp rank_sums.cpp rankings.cpp thread_time.cpp wording.cpp
  USES jobwake_gpu)
