# The staged command finds its data where the installed one does.
file(MAKE_DIRECTORY ${JOBWAKE_STAGE}/share/jobwake)
foreach(data causes frames page runtimes)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${data} ${JOBWAKE_STAGE}/share/jobwake/${data} SYMBOLIC)
  install(DIRECTORY ${data} DESTINATION share/jobwake)
endforeach()
configure_file(mail/jobwake-mail.sh ${JOBWAKE_STAGE}/${JOBWAKE_PRIVATE_DIR}/jobwake-mail COPYONLY)
install(PROGRAMS mail/jobwake-mail.sh DESTINATION ${JOBWAKE_PRIVATE_DIR} RENAME jobwake-mail)
install(DIRECTORY site DESTINATION share/jobwake USE_SOURCE_PERMISSIONS)

# described(KIND TEMPLATE NAME DESTINATION): installs a template with the command line's definition filled in.
function(described kind template name destination)
  add_custom_command(OUTPUT described/${kind} DEPENDS describe ${template}
    COMMAND describe ${kind} ${CMAKE_CURRENT_SOURCE_DIR}/${template} described/${kind})
  add_custom_target(described_${kind} ALL DEPENDS described/${kind})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/described/${kind} DESTINATION ${destination} RENAME ${name})
endfunction()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/described)
described(man man/jobwake.1 jobwake.1 share/man/man1)
described(bash completions/jobwake.bash jobwake share/bash-completion/completions)
described(zsh completions/jobwake.zsh _jobwake share/zsh/site-functions)
# Debian's zsh looks only here.
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/described/zsh DESTINATION share/zsh/vendor-completions RENAME _jobwake)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/jobwake.example.toml)
file(READ ${PROJECT_SOURCE_DIR}/config/jobwake.example.toml example)
configure_file(man/jobwake.toml.5 jobwake.toml.5 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jobwake.toml.5 DESTINATION share/man/man5)
install(FILES man/spank_jobwake.8 DESTINATION share/man/man8)
