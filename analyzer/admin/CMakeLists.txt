jobwake_folder(jobwake_admin
  SOURCES doctor.cpp holdings.cpp host_checks.cpp node_checks.cpp packing.cpp plugin_checks.cpp prune.cpp
          prune_choice.cpp quantities.cpp store_setup.cpp strangers.cpp
  USES jobwake_config jobwake_profile jobwake_upkeep)
