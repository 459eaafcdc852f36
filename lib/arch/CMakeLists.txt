# The headers here are the same for every processor, and each processor has a folder that implements them.
# Its files *_entry.cpp are compiled into the rank library.
jobwake_folder(jobwake_arch
  SOURCES ${JOBWAKE_ARCH_DIR}/machine_code.cpp ${JOBWAKE_ARCH_DIR}/python_layouts.cpp
          ${JOBWAKE_ARCH_DIR}/system_calls.cpp
  USES headers::FMT PkgConfig::SECCOMP)
