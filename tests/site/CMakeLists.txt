jobwake_tests(site_tests
  SOURCES doctor_test.cpp mixed_day_test.cpp night_model_test.cpp nightly_test.cpp package_test.cpp prune_test.cpp
  USES jobwake_cluster jobwake_site)
