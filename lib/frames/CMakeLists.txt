jobwake_folder(jobwake_frames
  SOURCES activity.cpp channels.cpp function.cpp mpi_calls.cpp users_code.cpp waits.cpp
  USES jobwake_sys)
