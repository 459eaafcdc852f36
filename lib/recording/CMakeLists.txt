jobwake_folder(jobwake_recording
  SOURCES activity.cpp framing.cpp merge.cpp owned_directory.cpp reader.cpp relay.cpp store.cpp writer.cpp
  USES jobwake_sys headers::PROTOZERO PkgConfig::ZSTD)
