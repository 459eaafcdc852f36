jobwake_folder(jobwake_board
  SOURCES shared_board.cpp
  USES jobwake_config)
