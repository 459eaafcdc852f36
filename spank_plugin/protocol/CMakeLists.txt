jobwake_folder(jobwake_protocol
  SOURCES channel.cpp
  USES jobwake_arch jobwake_config jobwake_recording)
