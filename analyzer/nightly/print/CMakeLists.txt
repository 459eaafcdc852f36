jobwake_folder(jobwake_nightly_print
  SOURCES night_csv.cpp night_json.cpp night_page.cpp night_prometheus.cpp night_text.cpp night_words.cpp
  USES jobwake_diagnose jobwake_format jobwake_html jobwake_nightly jobwake_sys)
