add_subdirectory(gpu)

jobwake_folder(jobwake_probes
  SOURCES perf_map_probe.cpp all_probes.cpp aside_probe.cpp binary_probe.cpp gpu_probe.cpp hold_probe.cpp
          inspection_probe.cpp inspections.cpp memory_guard.cpp memory_limit.cpp memory_probe.cpp pause_probe.cpp
          srun_probe.cpp step_memory_probe.cpp usage_probe.cpp
          costs/fault_probe.cpp costs/file_names.cpp costs/file_probe.cpp costs/file_table.cpp costs/late_names.cpp
          costs/lock_probe.cpp
          costs/name_checker.cpp costs/pressure_probe.cpp costs/thread_probe.cpp costs/trend_probe.cpp
          failures/failure_path.cpp failures/failure_probe.cpp failures/fault_circumstances.cpp failures/last_words.cpp
          failures/guest_probe.cpp failures/loader_probe.cpp failures/shell_state.cpp failures/witness.cpp
          mpi/lateness.cpp mpi/log_reading.cpp mpi/mpi_probe.cpp mpi/watched_log.cpp
          waits/descriptors.cpp waits/locks.cpp waits/wait_inquiry.cpp waits/wait_probe.cpp
          hangs/announcer.cpp hangs/hang_probe.cpp hangs/idle_gpu_probe.cpp hangs/node_quiet.cpp
  USES jobwake_arch jobwake_binary jobwake_board jobwake_causes jobwake_config jobwake_frames jobwake_gpu_watch
       jobwake_protocol jobwake_python jobwake_record jobwake_recording jobwake_sys jobwake_track jobwake_unwind
       jobwake_upkeep)
