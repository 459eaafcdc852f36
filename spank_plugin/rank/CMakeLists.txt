# Code that runs inside other people's programs, perhaps in a container with an old glibc or with musl.
# It has no C++ runtime, and makes its own system calls; tests/system/rank_library_test.cpp checks the result.
jobwake_folder(jobwake_rank_code
  SOURCES apptainer.cpp guest.cpp preloads.cpp static_runtime.cpp
          aside.cpp connection.cpp default_action.cpp exits.cpp filter_verdict.cpp hold.cpp lone_rank.cpp notices.cpp
          memory_lock.cpp next_symbol.cpp patience.cpp process.cpp program.cpp reports.cpp sampler.cpp seccomp.cpp
          signal_frame.cpp signal_stacks.cpp signals.cpp symbol_table.cpp threads.cpp
          voucher.cpp words.cpp
          mpi/calls.cpp mpi/communicators.cpp mpi/hooks.cpp mpi/imports.cpp mpi/library.cpp mpi/log.cpp
          mpi/python_caller.cpp mpi/sites.cpp
          ${JOBWAKE_ARCH_DIR}/mpi_entry.cpp ${JOBWAKE_ARCH_DIR}/python_layouts.cpp ${JOBWAKE_ARCH_DIR}/signal_entry.cpp
  PRECOMPILED OFF)
target_include_directories(jobwake_rank_code PUBLIC ${PROJECT_BINARY_DIR}/include/jobwake_arch
                                                   ${PROJECT_BINARY_DIR}/include/jobwake_board
                                                   ${PROJECT_BINARY_DIR}/include/jobwake_config
                                                   ${PROJECT_BINARY_DIR}/include/jobwake_frames)
target_compile_options(jobwake_rank_code PUBLIC
  -O2 -fno-tree-slp-vectorize -g -fvisibility=hidden -fno-builtin -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
  -fno-sanitize=all -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)

add_library(jobwake_rank MODULE exec_exports.cpp exports.cpp harmless_exports.cpp signal_exports.cpp wait_exports.cpp
  word_exports.cpp
  ${JOBWAKE_ARCH_DIR}/variadic_entry.cpp)
target_link_libraries(jobwake_rank PRIVATE jobwake_rank_code c)
jobwake_install(jobwake_rank ${JOBWAKE_PRIVATE_DIR})
# Bound at load, so that no signal handler ever enters the dynamic linker. Each mapping costs time at every exec
# and fork, so the code and the data have one each.
target_link_options(jobwake_rank PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,noseparate-code,-z,norelro
  LINKER:-z,now,-z,defs,--hash-style=both,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
