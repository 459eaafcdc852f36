jobwake_folder(jobwake_cli
  SOURCES as_owner.cpp command_line.cpp cubins_command.cpp evidence.cpp nightly_command.cpp node_commands.cpp
          on_nodes.cpp output.cpp profiles.cpp read_commands.cpp store_choice.cpp admin_commands.cpp
  USES jobwake_export jobwake_findings jobwake_page headers::CLI11)

add_executable(jobwake main.cpp)
target_link_libraries(jobwake PRIVATE jobwake_cli)
jobwake_install(jobwake bin)

add_executable(describe describe.cpp)
target_link_libraries(describe PRIVATE jobwake_cli jobwake_warnings)
