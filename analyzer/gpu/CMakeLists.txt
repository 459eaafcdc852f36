jobwake_folder(jobwake_gpu
  SOURCES amd_kernels.cpp code_image.cpp cuda_kernels.cpp job_code.cpp kernel_lines.cpp listing.cpp
  USES jobwake_gpu_code jobwake_jobs jobwake_symbols headers::JSON)
