// Asks Slurm of any number of runs at once, and finds in its answers what belongs to each.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/account/ending/evidence.hpp"

namespace jobwake {

class Inquiry {
 public:
  /// Asks slurmctld once, and the accounting once unless all of the jobs still run.
  explicit Inquiry(const std::vector<std::string>& jobs);

  /// Its latest run, which need have no recording.
  std::optional<SlurmAccount> latest_of(const std::string& job) const;
  /// Sets `account` and `over`, as far as Slurm knows the run.
  void add_to(Evidence& evidence) const;
  std::optional<SlurmAccount> account_of(const Run& run) const;

 private:
  SlurmAnswer controller_;
  SlurmAnswer accounting_;
};

/// The run's name, if Slurm can be asked for it.
std::optional<std::string> slurms_name_of(const Run& run);

/// Adds Slurm's word to those runs whose recordings do not tell how the job ended, and for `jobwake run`
/// whether that still lives. It asks no node.
void inquire_where_needed(std::span<Evidence> all);

}  // namespace jobwake
