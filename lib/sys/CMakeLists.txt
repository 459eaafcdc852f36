jobwake_folder(jobwake_sys
  SOURCES cgroup.cpp cpus.cpp file.cpp installation.cpp process.cpp ranges.cpp text.cpp user.cpp
  USES headers::FMT ${CMAKE_DL_LIBS})
