jobwake_folder(jobwake_causes
  SOURCES cause_reader.cpp circumstance_causes.cpp error_lines.cpp pattern.cpp python_traceback.cpp rules.cpp
          script_commands.cpp script_lines.cpp surroundings.cpp
  USES jobwake_config jobwake_recording jobwake_sys PkgConfig::PCRE2 headers::TOML)
