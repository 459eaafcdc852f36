jobwake_tests(runtime_tests
  SOURCES python_test.cpp queue_test.cpp user_thread_test.cpp wait_graph_test.cpp
  USES jobwake_diagnosis)
