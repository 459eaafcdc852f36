jobwake_folder(jobwake_html
  SOURCES html.cpp page_parts.cpp
  USES jobwake_sys)
