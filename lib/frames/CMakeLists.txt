jobwake_folder(jobwake_frames
  SOURCES activity.cpp channels.cpp file_calls.cpp function.cpp holdups.cpp mpi_calls.cpp users_code.cpp waits.cpp
          known_frames.cpp
  USES jobwake_config jobwake_sys headers::TOML)
