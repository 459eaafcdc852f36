target_sources(system_tests PRIVATE python_test.cpp queue_test.cpp user_thread_test.cpp)
