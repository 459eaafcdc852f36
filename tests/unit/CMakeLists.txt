jobwake_tests(unit_tests
  SOURCES account_test.cpp call_sites_test.cpp causes_test.cpp divergence_test.cpp finding_twins_test.cpp findings_test.cpp frames_test.cpp html_test.cpp jobs_test.cpp
          naming_test.cpp property_test.cpp record_table_test.cpp recording_test.cpp rights_test.cpp secrets_test.cpp
          settings_test.cpp store_test.cpp text_test.cpp untrusted_text_test.cpp unwind_ranges_test.cpp
          verdict_twins_test.cpp wait_graph_test.cpp
  USES jobwake_account jobwake_binary jobwake_causes jobwake_config jobwake_debug_files jobwake_diagnose
       jobwake_ending jobwake_findings jobwake_format jobwake_frames jobwake_fuzz_targets jobwake_gpu jobwake_html
       jobwake_jobs jobwake_launch jobwake_mpi_account jobwake_protocol jobwake_recording jobwake_report
       jobwake_slurm_account jobwake_symbols jobwake_sys)

# Optimised, to give the unwinder real frames; apart, because libunwind replaces the compiler's unwinder.
jobwake_tests(unwinder_tests SOURCES unwinder_test.cpp
  USES jobwake_arch jobwake_binary jobwake_recording jobwake_sys jobwake_unwind PkgConfig::UNWIND)
target_compile_options(unwinder_tests PRIVATE -O2 -fno-optimize-sibling-calls)
set_target_properties(unwinder_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

jobwake_tests(collector_tests
  SOURCES file_table_test.cpp helper_test.cpp joining_test.cpp memory_guard_test.cpp recorder_test.cpp standstill_test.cpp time_split_test.cpp
          worker_pool_test.cpp
  USES jobwake_arch jobwake_binary jobwake_collector jobwake_config jobwake_frames jobwake_launch jobwake_probes
       jobwake_protocol jobwake_record jobwake_recording jobwake_sys jobwake_track jobwake_unwind)
