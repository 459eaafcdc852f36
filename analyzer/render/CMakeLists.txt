jobwake_folder(jobwake_render
  SOURCES folded.cpp headline.cpp json.cpp list.cpp report_json.cpp report_text.cpp table.cpp wording.cpp
  USES jobwake_profile headers::JSON)
