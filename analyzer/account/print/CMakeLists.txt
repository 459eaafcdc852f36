jobwake_folder(jobwake_account_print
  SOURCES gpu_words.cpp job_json.cpp list.cpp
  USES jobwake_account jobwake_format jobwake_gpu jobwake_gpu_code jobwake_jobs jobwake_recording jobwake_sys)
