# The programs that the system tests profile: optimised, and without frame pointers.

function(test_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "COMPILE;LINK")
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -O2 -g -fomit-frame-pointer ${ARG_COMPILE})
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARG_LINK})
endfunction()

test_program(split split.c)
test_program(split_static split.c LINK -static)
test_program(split_unoptimised split.c COMPILE -O0 -fno-omit-frame-pointer)
test_program(behaviours behaviours.c)
test_program(names names.cpp LINK -rdynamic)
test_program(openmp_idle openmp_idle.c COMPILE -fopenmp LINK -fopenmp)

test_program(hazards hazards.c LINK ${CMAKE_DL_LIBS})
test_program(hazards_static hazards.c COMPILE -DWITHOUT_LOADER LINK -static)
test_program(hazards_unoptimised hazards.c COMPILE -O0 -fno-omit-frame-pointer LINK ${CMAKE_DL_LIBS})
test_program(hazards_gprof hazards.c COMPILE -pg -fno-omit-frame-pointer LINK -pg ${CMAKE_DL_LIBS})
test_program(hazards_asan hazards.c COMPILE -fsanitize=address LINK -fsanitize=address ${CMAKE_DL_LIBS})
test_program(hazards_tsan hazards.c COMPILE -fsanitize=thread LINK -fsanitize=thread ${CMAKE_DL_LIBS})
test_program(loader_loops loader_loops.cpp LINK ${CMAKE_DL_LIBS})
test_program(refuse_perf refuse_perf.c)
test_program(crashes crashes.cpp)
test_program(crashes_static crashes.cpp LINK -static)

function(test_library name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -O2 -g ${ARGN})
endfunction()

test_library(a work_library.c -DWORK=a_work)
test_library(b work_library.c -DWORK=b_work)
test_library(own_preload own_preload.c)

# One build for each MPI, by its own compiler wrapper.
function(mpi_program name source)
  foreach(mpi openmpi mpich)
    find_program(MPICC_${mpi} mpicc.${mpi})
    if(MPICC_${mpi})
      add_custom_command(OUTPUT ${name}_${mpi} DEPENDS ${source} burn.h
        COMMAND ${MPICC_${mpi}} -O2 -g -o ${name}_${mpi} ${CMAKE_CURRENT_SOURCE_DIR}/${source} -lm)
      add_custom_target(build_${name}_${mpi} ALL DEPENDS ${name}_${mpi})
    endif()
  endforeach()
  # Not built; it puts the source in compile_commands.json for the linter.
  if(OPENMPI_FOUND)
    test_program(${name}_lint ${source} LINK PkgConfig::OPENMPI m)
    set_target_properties(${name}_lint PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

pkg_check_modules(OPENMPI QUIET IMPORTED_TARGET ompi-c)
mpi_program(heat heat.c)
mpi_program(mishaps mishaps.c)
