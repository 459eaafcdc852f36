jobwake_folder(jobwake_record
  SOURCES path_table.cpp publish.cpp rank_timeline.cpp recorder.cpp spool.cpp standstill.cpp thread_log.cpp
  USES jobwake_unwind Threads::Threads)
