jobwake_tests(system_tests
  SOURCES command_test.cpp damage_test.cpp demo_test.cpp mpi_test.cpp names_test.cpp run_test.cpp slurm_test.cpp
          time_test.cpp users_test.cpp)
