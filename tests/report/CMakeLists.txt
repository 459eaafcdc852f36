jobwake_tests(finding_tests TIMED SOURCES findings_test.cpp)
jobwake_tests(report_tests SOURCES diff_test.cpp export_test.cpp page_test.cpp terminal_test.cpp)
