target_sources(system_tests PRIVATE diff_test.cpp export_test.cpp manners_test.cpp named_files_test.cpp
  page_test.cpp request_test.cpp shown_text_test.cpp terminal_test.cpp)
target_sources(timed_tests PRIVATE findings_test.cpp slow_files_test.cpp slow_code_test.cpp)
