# The GPU tracer, which CUDA's driver loads into a process; and the gate, which is preloaded beside it.
if(NOT TARGET headers::CUPTI)
  return()
endif()

jobwake_folder(jobwake_tracer
  SOURCES cupti_api.cpp cupti_places.cpp launch_paths.cpp loaded_cubins.cpp outbox.cpp python_calls.cpp tracer.cpp
          work_totals.cpp
  USES jobwake_arch jobwake_board jobwake_config jobwake_gpu_code jobwake_protocol jobwake_recording jobwake_sys
       headers::CUPTI)
target_compile_definitions(jobwake_tracer PRIVATE JOBWAKE_CUPTI_LIBRARY="${CUPTI_LIBRARY}")

add_library(jobwake_cuda MODULE exports.cpp)
target_link_libraries(jobwake_cuda PRIVATE jobwake_tracer)
jobwake_install(jobwake_cuda ${JOBWAKE_PRIVATE_DIR})
# Its thread and CUPTI's callbacks must outlast a dlclose.
target_link_options(jobwake_cuda PRIVATE
  LINKER:-z,nodelete,-z,defs,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# It gets into every process of the step, so it is built as the rank library is.
add_library(jobwake_cuda_gate MODULE gate.cpp)
target_link_libraries(jobwake_cuda_gate PRIVATE jobwake_rank_code c)
jobwake_install(jobwake_cuda_gate ${JOBWAKE_PRIVATE_DIR})
target_link_options(jobwake_cuda_gate PRIVATE -nostdlib -fno-sanitize=all
  LINKER:-z,now,-z,defs,--hash-style=both,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/gate.map)
