jobwake_folder(jobwake_gpu
  SOURCES amd_kernels.cpp code_image.cpp cuda_kernels.cpp job_code.cpp kernel_lines.cpp
  USES jobwake_debug_files jobwake_gpu_code jobwake_recording jobwake_sys headers::JSON)
