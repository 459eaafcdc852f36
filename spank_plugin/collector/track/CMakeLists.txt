jobwake_folder(jobwake_track
  SOURCES outer_end.cpp deaths.cpp family_clocks.cpp footprint.cpp own_cost.cpp proc_files.cpp process_table.cpp rank_naming.cpp runtime_signs.cpp
          stack_join.cpp survey.cpp thread_watch.cpp time_split.cpp transfers.cpp
  USES jobwake_arch jobwake_binary jobwake_config jobwake_frames jobwake_python jobwake_record jobwake_recording
       jobwake_sys jobwake_unwind)
