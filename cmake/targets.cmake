# How a folder becomes a target, and how a program is linked and installed.

add_library(jobwake_warnings INTERFACE)
target_compile_options(jobwake_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<BOOL:${JOBWAKE_WERROR}>:-Werror>)

# jobwake_precompiled(NAME header...): these and the headers that nearly every folder reads, compiled once.
function(jobwake_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PRIVATE headers::FMT)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <numeric>
    <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h> ${ARGN})
endfunction()
jobwake_precompiled(product_headers)

# jobwake_show_headers(VIEW): links the current folder's files, but not the targets below it, into VIEW.
function(jobwake_show_headers view)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  file(REMOVE_RECURSE ${view})
  file(MAKE_DIRECTORY ${view}/${folder})
  file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
  foreach(entry ${entries})
    if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
      file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${view}/${folder}/${entry} SYMBOLIC)
    endif()
  endforeach()
endfunction()

# jobwake_folder(NAME SOURCES file... USES target... [PRECOMPILED target])
# Makes the current folder a library. It sees the headers of the folders in USES, by their path from the project's
# root, and of no others, so an include that crosses the layers does not compile.
function(jobwake_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "PRECOMPILED" "SOURCES;USES")
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  jobwake_show_headers(${view})
  set(folders ${ARG_USES})
  set(libraries ${ARG_USES})
  list(FILTER folders INCLUDE REGEX "^jobwake_")
  list(FILTER libraries EXCLUDE REGEX "^jobwake_")

  add_library(${name} STATIC ${ARG_SOURCES})
  if(NOT DEFINED ARG_PRECOMPILED)
    set(ARG_PRECOMPILED product_headers)
  endif()
  if(ARG_PRECOMPILED)
    target_precompile_headers(${name} REUSE_FROM ${ARG_PRECOMPILED})
  endif()
  target_include_directories(${name} PUBLIC ${view})
  target_compile_definitions(${name} PRIVATE JOBWAKE_VERSION="${PROJECT_VERSION}")
  target_compile_options(${name} PRIVATE -fvisibility=hidden -ffunction-sections -fdata-sections)
  target_link_libraries(${name} PUBLIC ${libraries} PRIVATE ${folders} jobwake_warnings)
endfunction()

# jobwake_install(TARGET DIRECTORY): stages and installs a program or a loadable module.
function(jobwake_install target directory)
  target_link_libraries(${target} PRIVATE jobwake_warnings)
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${JOBWAKE_STAGE}/${directory}
    LIBRARY_OUTPUT_DIRECTORY ${JOBWAKE_STAGE}/${directory}
    INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${directory})
  if(JOBWAKE_CARRY)
    file(RELATIVE_PATH carried /${directory} /${JOBWAKE_PRIVATE_DIR}/carried)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${carried} INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
endfunction()
