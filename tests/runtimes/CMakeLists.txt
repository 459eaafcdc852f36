jobwake_tests(runtime_tests SOURCES python_test.cpp queue_test.cpp user_thread_test.cpp)
