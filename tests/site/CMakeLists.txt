target_sources(system_tests PRIVATE
  doctor_test.cpp mixed_day_test.cpp night_model_test.cpp nightly_test.cpp package_test.cpp prune_test.cpp
  own_files_test.cpp)
target_link_libraries(system_tests PRIVATE jobwake_cluster jobwake_site jobwake_gpu_code)
