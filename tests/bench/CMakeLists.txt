find_package(benchmark REQUIRED)

add_executable(unwind_bench EXCLUDE_FROM_ALL unwind_bench.cpp)
target_link_libraries(unwind_bench PRIVATE jobwake_arch jobwake_binary jobwake_recording jobwake_sys
  jobwake_test_support jobwake_unwind benchmark::benchmark PkgConfig::UNWIND)

add_executable(synthesize_job synthesize_job.cpp)
target_link_libraries(synthesize_job PRIVATE jobwake_recording jobwake_sys)

add_executable(synthesize_days EXCLUDE_FROM_ALL synthesize_days.cpp)
target_link_libraries(synthesize_days PRIVATE jobwake_recording jobwake_sys)

foreach(program unwind_bench synthesize_days synthesize_job)
  target_compile_options(${program} PRIVATE -O2)
endforeach()
add_custom_target(benchmarks DEPENDS bench_creation bench_starts bench_work unwind_bench synthesize_days synthesize_job jobwake jobwake-collector jobwake-node jobwake-run
  jobwake-inspect
  jobwake_rank spank_jobwake)
if(TARGET gpu_work)
  add_dependencies(benchmarks gpu_work jobwake_cuda jobwake_cuda_gate mock_cupti)
endif()
