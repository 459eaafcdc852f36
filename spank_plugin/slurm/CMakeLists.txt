jobwake_folder(jobwake_slurm
  SOURCES in_launcher.cpp in_stepd.cpp job_label.cpp plugin.cpp step_items.cpp stepd_log.cpp
  USES jobwake_arch jobwake_board jobwake_config jobwake_launch jobwake_protocol jobwake_recording
       jobwake_slurm_account jobwake_sys headers::SLURM)

add_library(spank_jobwake MODULE entry_points.c)
set_target_properties(spank_jobwake PROPERTIES PREFIX "" LINKER_LANGUAGE CXX)
target_link_libraries(spank_jobwake PRIVATE jobwake_config jobwake_slurm headers::SLURM)
target_link_options(spank_jobwake PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
jobwake_install(spank_jobwake ${JOBWAKE_PRIVATE_DIR})
