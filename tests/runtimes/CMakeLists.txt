target_sources(system_tests PRIVATE jit_test.cpp mpi_faults_test.cpp python_test.cpp queue_test.cpp training_test.cpp
  user_thread_test.cpp waits_test.cpp)
