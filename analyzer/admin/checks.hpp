// The doctor's checks of one machine.
#pragma once

#include "analyzer/admin/doctor.hpp"

namespace jobwake {

using SlurmParameters = std::map<std::string, std::string>;

inline std::string parameter(const SlurmParameters& slurm, const char* name) {
  return slurm.contains(name) ? slurm.at(name) : "";
}

/// Where this machine has its slurm.conf, which need not be where slurmctld has.
fs::path configuration_directory(const SlurmParameters& slurm);

Check check_installation();

/// The line in plugstack.conf, and the plugin's release. `settings_file` gets the one that the line names.
void check_plugin(const SlurmParameters& slurm, std::vector<Check>& checks, fs::path& settings_file);

Check check_store_directory(const fs::path& store);
Check check_spool(const fs::path& spool, const SlurmParameters& slurm);
/// `proc_sys` is /proc/sys.
Check check_perf(const fs::path& proc_sys);
Check check_ptrace(const fs::path& proc_sys);

}  // namespace jobwake
