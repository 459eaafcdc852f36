jobwake_folder(jobwake_page
  SOURCES heat.cpp night_page.cpp page.cpp rank_groups.cpp shown_tree.cpp source_lines.cpp
  USES jobwake_html jobwake_render)
