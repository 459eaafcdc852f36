jobwake_folder(jobwake_protocol
  SOURCES channel.cpp
  USES jobwake_config jobwake_recording jobwake_sys)
