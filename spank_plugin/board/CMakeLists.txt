jobwake_folder(jobwake_board
  SOURCES bell.cpp shared_board.cpp
  USES jobwake_arch jobwake_sys Threads::Threads)
