jobwake_folder(jobwake_recording
  SOURCES framing.cpp libraries.cpp merge.cpp merge_rules.cpp owned_directory.cpp pack.cpp
          range_checks.cpp reader.cpp relay.cpp room.cpp shown_text.cpp store.cpp text_checks.cpp writer.cpp
  USES jobwake_sys headers::PROTOZERO PkgConfig::ZSTD)
