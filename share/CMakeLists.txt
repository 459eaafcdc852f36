# The staged command finds its data where the installed one does.
file(MAKE_DIRECTORY ${JOBWAKE_STAGE}/share/jobwake)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/page ${JOBWAKE_STAGE}/share/jobwake/page SYMBOLIC)
install(DIRECTORY page DESTINATION share/jobwake)
