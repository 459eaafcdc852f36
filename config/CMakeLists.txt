jobwake_folder(jobwake_config
  SOURCES options.cpp policy.cpp runtime_descriptor.cpp settings_file.cpp store_location.cpp
  USES jobwake_sys headers::TOML)
