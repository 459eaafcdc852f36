# `cpack` in a build directory makes a .deb and an .rpm. They depend on no Slurm package, since many sites build
# their own; the name says which release the plugin is for.

file(STRINGS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h slurm_number REGEX "define SLURM_VERSION_NUMBER")
string(REGEX MATCH "0x[0-9a-fA-F]+" slurm_number "${slurm_number}")
math(EXPR slurm_year "${slurm_number} >> 16")
math(EXPR slurm_month "100 + ((${slurm_number} >> 8) & 255)")
string(SUBSTRING ${slurm_month} 1 2 slurm_month)

set(CPACK_GENERATOR DEB RPM)
set(CPACK_PACKAGING_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_CONTACT "The jobwake project")
set(CPACK_PACKAGE_VENDOR "The jobwake project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Shows where Slurm jobs spend their time, and why they die")
set(CPACK_PACKAGE_DESCRIPTION "A SPANK plugin for Slurm ${slurm_year}.${slurm_month} that records call paths, and their analyzer.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1+slurm${slurm_year}.${slurm_month})
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gdb)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE 1.slurm${slurm_year}.${slurm_month})
set(CPACK_RPM_PACKAGE_LICENSE GPL-3.0-or-later)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1 /usr/share/man/man5
  /usr/share/man/man8 /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/zsh
  /usr/share/zsh/site-functions)

if(JOBWAKE_CARRY)
  # The last two are libdw's.
  foreach(library dw.so.1 elf.so.1 lz4.so.1 pcre2-8.so.0 seccomp.so.2 xxhash.so.0 z.so.1 zstd.so.1 bz2.so.1.0 lzma.so.5)
    file(REAL_PATH ${JOBWAKE_CARRY}/lib${library} file)
    install(FILES ${file} DESTINATION ${JOBWAKE_PRIVATE_DIR}/carried RENAME lib${library})
  endforeach()
  # Other packages must not take the carried libraries for the system's.
  set(CPACK_RPM_PACKAGE_AUTOREQPROV no)
  set(CPACK_RPM_PACKAGE_REQUIRES "glibc >= 2.28")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS OFF)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
endif()
include(CPack)
