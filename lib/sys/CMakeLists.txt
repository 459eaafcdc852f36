jobwake_folder(jobwake_sys
  SOURCES cpus.cpp file.cpp installation.cpp ranges.cpp text.cpp user.cpp
  USES headers::FMT ${CMAKE_DL_LIBS})
