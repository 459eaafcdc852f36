jobwake_folder(jobwake_recording
  SOURCES activity.cpp framing.cpp libraries.cpp merge.cpp owned_directory.cpp pack.cpp reader.cpp relay.cpp
          room.cpp shown_text.cpp store.cpp writer.cpp
  USES jobwake_sys headers::PROTOZERO PkgConfig::ZSTD)
