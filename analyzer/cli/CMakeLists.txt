jobwake_folder(jobwake_cli
  SOURCES command_line.cpp commands.cpp output.cpp output_format.cpp
  USES jobwake_account jobwake_account_print jobwake_admin jobwake_admin_print jobwake_binary jobwake_causes
       jobwake_config jobwake_cubins jobwake_cubins_print jobwake_debug_files jobwake_diagnose jobwake_diagnose_print
       jobwake_diff jobwake_diff_print jobwake_ending jobwake_export jobwake_findings jobwake_format jobwake_frames
       jobwake_gpu jobwake_gpu_code jobwake_html jobwake_jobs jobwake_list jobwake_list_print jobwake_live
       jobwake_mpi_account jobwake_nightly jobwake_nightly_print jobwake_recording jobwake_report jobwake_report_print
       jobwake_site jobwake_slurm_account jobwake_symbols jobwake_sys jobwake_unasked headers::CLI11)

add_executable(jobwake main.cpp)
target_link_libraries(jobwake PRIVATE jobwake_cli jobwake_sys)
jobwake_install(jobwake bin)

add_executable(describe describe.cpp)
target_link_libraries(describe PRIVATE jobwake_cli jobwake_sys jobwake_warnings)
