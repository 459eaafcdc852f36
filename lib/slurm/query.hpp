// Runs one of Slurm's commands for its output. They suit whatever release is installed.
#pragma once

#include <map>

#include "lib/sys/process.hpp"

namespace jobwake {

struct SlurmOutput {
  std::optional<std::string> text;  ///< Empty if the command is missing, has failed or is late.
  std::string complaint;
  bool started = true;  ///< False if the command is missing.
};

/// Times come as Unix seconds.
SlurmOutput query_slurm(Words command, Instant deadline);

/// This process's variables, without those that Slurm's commands take for options: the user's defaults, and
/// those of an allocation.
Words variables_outside_allocation();

/// Each line's `count` cells, which `|` separates. The last takes the rest of its line.
std::vector<Words> rows_of(std::string_view text, size_t count);

/// slurmctld's parameters, without those that are unset. None if it does not answer.
std::map<std::string, std::string> slurm_parameters(Instant deadline);

}  // namespace jobwake
