jobwake_folder(jobwake_upkeep
  SOURCES own_code.cpp own_files.cpp removal.cpp sifting.cpp
  USES jobwake_recording jobwake_gpu_code)
