jobwake_folder(jobwake_render
  SOURCES diagnosis_dot.cpp diagnosis_json.cpp diagnosis_text.cpp diagnosis_words.cpp remedy.cpp
          verdict.cpp
          folded.cpp headline.cpp json.cpp list.cpp report_json.cpp report_text.cpp table.cpp wording.cpp
  USES jobwake_diagnosis jobwake_profile headers::JSON)
