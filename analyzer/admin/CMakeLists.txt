jobwake_folder(jobwake_admin
  SOURCES private_directories.cpp doctor.cpp holdings.cpp host_checks.cpp node_checks.cpp packing.cpp plugin_checks.cpp prune.cpp
          prune_choice.cpp quantities.cpp store_setup.cpp strangers.cpp tasks.cpp
  USES jobwake_binary jobwake_causes jobwake_config jobwake_format jobwake_frames jobwake_jobs jobwake_recording
       jobwake_slurm_account jobwake_sys jobwake_upkeep)
