jobwake_folder(jobwake_inspect
  SOURCES debug_types.cpp message_queues.cpp mpi_image.cpp open_mpi.cpp queue_library.cpp target.cpp thread_lists.cpp user_threads.cpp values.cpp
  USES jobwake_arch jobwake_binary jobwake_config jobwake_debug_files jobwake_frames jobwake_protocol
       jobwake_recording jobwake_sys jobwake_track jobwake_unwind)

add_executable(jobwake-inspect main.cpp)
target_link_libraries(jobwake-inspect PRIVATE jobwake_arch jobwake_binary jobwake_config jobwake_debug_files
  jobwake_inspect jobwake_protocol jobwake_recording jobwake_sys jobwake_track jobwake_unwind)
jobwake_install(jobwake-inspect ${JOBWAKE_PRIVATE_DIR})

# Debian strips from Open MPI the types that its queue library asks for, but ships the headers that define them.
pkg_check_modules(OPENMPI QUIET IMPORTED_TARGET ompi-c)
if(OPENMPI_FOUND)
  find_path(OPENMPI_INTERNALS ompi/communicator/communicator.h PATHS ${OPENMPI_INCLUDE_DIRS} NO_DEFAULT_PATH)
  find_library(OPENMPI_LIBRARY mpi PATHS ${OPENMPI_LIBRARY_DIRS} NO_DEFAULT_PATH)
endif()
if(OPENMPI_INTERNALS AND OPENMPI_LIBRARY)
  file(REAL_PATH ${OPENMPI_LIBRARY} library)
  get_filename_component(library ${library} NAME)
  set(types ${JOBWAKE_STAGE}/${JOBWAKE_PRIVATE_DIR}/mpi-types/${library}.debug)
  file(MAKE_DIRECTORY ${JOBWAKE_STAGE}/${JOBWAKE_PRIVATE_DIR}/mpi-types)
  # Another release's headers may not compile, and then it goes without.
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${OPENMPI_CFLAGS} -shared -fPIC -nostdlib -w -g -gz -O1
                          -fno-eliminate-unused-debug-types -o ${types} ${CMAKE_CURRENT_SOURCE_DIR}/open_mpi_types.c
                  RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(STATUS "Open MPI's own headers do not compile, so message queues need its debug information")
  else()
    install(FILES ${types} DESTINATION ${JOBWAKE_PRIVATE_DIR}/mpi-types)
  endif()
endif()
