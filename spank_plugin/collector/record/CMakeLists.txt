jobwake_folder(jobwake_record
  SOURCES failure_log.cpp gpu_log.cpp parallel_regions.cpp path_table.cpp publish.cpp rank_timeline.cpp
          recorder.cpp spool.cpp standstill.cpp thread_log.cpp
  USES jobwake_arch jobwake_binary jobwake_frames jobwake_recording jobwake_sys jobwake_unwind jobwake_upkeep
       Threads::Threads)
