jobwake_folder(jobwake_record
  SOURCES gpu_log.cpp parallel_regions.cpp path_table.cpp publish.cpp rank_timeline.cpp
          recorder.cpp spool.cpp standstill.cpp thread_log.cpp
  USES jobwake_frames jobwake_unwind jobwake_upkeep jobwake_config Threads::Threads)
