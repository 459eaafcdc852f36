target_sources(system_tests PRIVATE
  cluster_faults_test.cpp command_test.cpp crash_test.cpp damage_test.cpp debug_files_test.cpp ending_test.cpp
  failure_test.cpp fit_test.cpp hang_test.cpp hold_test.cpp launch_test.cpp limits_test.cpp policy_test.cpp
  account_test.cpp as_a_site_test.cpp evidence_test.cpp shared_limits_test.cpp teardown_test.cpp
  as_typed_test.cpp job_end_test.cpp on_hang_test.cpp apptainer_test.cpp reaching_test.cpp)

target_sources(timed_tests PRIVATE
  container_test.cpp demo_test.cpp harmless_test.cpp mpi_test.cpp mpi_time_test.cpp names_test.cpp numbers_test.cpp
  large_node_test.cpp python_test.cpp rank_library_test.cpp
  run_test.cpp slurm_test.cpp stacks_test.cpp time_test.cpp users_test.cpp)
