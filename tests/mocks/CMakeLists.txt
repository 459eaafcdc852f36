add_library(mock_mpi MODULE mock_mpi.c)
set_target_properties(mock_mpi PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(mock_mpi PRIVATE _GNU_SOURCE)

# Mocks of the libraries that need a GPU, built on NVIDIA's own headers and under the real ones' names.

function(mock_library name source file)
  add_library(${name} SHARED ${source})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF PREFIX "" SUFFIX "" OUTPUT_NAME ${file})
  target_compile_options(${name} PRIVATE -O1 -fno-optimize-sibling-calls)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

if(TARGET headers::CUPTI)
  mock_library(mock_driver mock_driver.cpp libcuda.so.1 headers::CUPTI ${CMAKE_DL_LIBS})
  mock_library(mock_nccl mock_nccl.cpp libnccl.so.2)
  mock_library(mock_cupti mock_cupti.cpp libcupti.so headers::CUPTI mock_driver)
endif()

find_path(NVML_INCLUDE_DIR nvml.h HINTS ${cuda_places} ${PROJECT_BINARY_DIR}/cuda-13/targets/x86_64-linux
  PATH_SUFFIXES include)
if(NVML_INCLUDE_DIR)
  mock_library(mock_nvml mock_nvml.cpp libnvidia-ml.so.1 ${CMAKE_DL_LIBS})
  target_include_directories(mock_nvml SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()

foreach(name mock_other_mpi mock_serial_mpi)
  add_library(${name} MODULE mock_other_mpi.c)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endforeach()
target_compile_definitions(mock_other_mpi PRIVATE WITH_PMPI)
