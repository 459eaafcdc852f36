jobwake_folder(jobwake_gpu_watch
  SOURCES code_keeper.cpp device_choice.cpp device_watch.cpp inventory.cpp nvml.cpp trace_inbox.cpp
  USES jobwake_board jobwake_gpu_code jobwake_protocol jobwake_track)
