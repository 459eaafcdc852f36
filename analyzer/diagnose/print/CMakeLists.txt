jobwake_folder(jobwake_diagnose_print
  SOURCES diagnosis_dot.cpp diagnosis_json.cpp diagnosis_text.cpp merged_tree.cpp runtimes_text.cpp
          stack_text.cpp
  USES jobwake_account_print jobwake_diagnose jobwake_format jobwake_symbols jobwake_sys)
