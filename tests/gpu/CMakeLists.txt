jobwake_tests(gpu_tests
  SOURCES cubins_test.cpp damaged_code_test.cpp gpu_job_test.cpp hardware_test.cpp tracer_test.cpp
  USES jobwake_gpu jobwake_gpu_code jobwake_gpu_watch jobwake_recording jobwake_sys)
target_compile_definitions(gpu_tests PRIVATE NVCC="$<$<BOOL:${NVCC}>:${NVCC}>")
