jobwake_tests(system_tests TIMED
  SOURCES command_test.cpp damage_test.cpp names_test.cpp python_test.cpp run_test.cpp stacks_test.cpp time_test.cpp)
jobwake_tests(harm_tests TIMED
  SOURCES container_test.cpp harmless_test.cpp rank_library_test.cpp
  USES jobwake_board)
jobwake_tests(cluster_tests TIMED
  SOURCES cluster_faults_test.cpp demo_test.cpp mpi_test.cpp slurm_test.cpp users_test.cpp)

jobwake_tests(diagnosis_tests
  SOURCES crash_test.cpp ending_test.cpp failure_test.cpp hang_test.cpp hold_test.cpp)

jobwake_tests(launch_tests
  SOURCES debug_files_test.cpp launch_test.cpp limits_test.cpp policy_test.cpp)
