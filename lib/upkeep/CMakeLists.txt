jobwake_folder(jobwake_upkeep
  SOURCES code_shelf.cpp own_code.cpp own_files.cpp personal_store.cpp removal.cpp sifting.cpp
  USES jobwake_gpu_code jobwake_recording jobwake_sys)
