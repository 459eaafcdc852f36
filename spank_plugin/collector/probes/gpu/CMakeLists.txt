jobwake_folder(jobwake_gpu_watch
  SOURCES code_keeper.cpp device_choice.cpp device_watch.cpp inventory.cpp nvml.cpp trace_inbox.cpp
  USES jobwake_arch jobwake_binary jobwake_board jobwake_config jobwake_frames jobwake_gpu_code jobwake_protocol
       jobwake_python jobwake_record jobwake_recording jobwake_sys jobwake_track jobwake_unwind jobwake_upkeep)
