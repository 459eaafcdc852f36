jobwake_folder(jobwake_fuzz_targets
  SOURCES targets.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_diagnose_print jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_gpu
       jobwake_gpu_code jobwake_jobs jobwake_mpi_account jobwake_recording jobwake_report jobwake_report_print
       jobwake_slurm_account jobwake_symbols jobwake_sys jobwake_arch jobwake_unwind)

if(JOBWAKE_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  # Not built; it puts the source in compile_commands.json for the linter.
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE jobwake_fuzz_targets jobwake_sys)
