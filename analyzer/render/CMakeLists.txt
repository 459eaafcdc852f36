jobwake_folder(jobwake_render
  SOURCES diagnosis_dot.cpp diagnosis_json.cpp diagnosis_text.cpp diagnosis_words.cpp difference_formats.cpp
          gpu_report_json.cpp gpu_report_text.cpp gpu_words.cpp headline.cpp json.cpp list.cpp listing_json.cpp
          listing_text.cpp merged_tree.cpp night_csv.cpp night_json.cpp night_prometheus.cpp night_text.cpp
          night_words.cpp remedy.cpp report_json.cpp report_text.cpp runtimes_text.cpp admin_formats.cpp stack_text.cpp
          table.cpp terminal.cpp verdict.cpp
  USES jobwake_cluster jobwake_diff jobwake_admin headers::JSON)
