// Completes what a launcher knows of a step into what the collector is told.
#pragma once

#include <string_view>

#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// The job's variables, as in `environ`.
class Environment {
 public:
  explicit Environment(const char* const* variables) : variables_(variables) {}

  /// "" if it is not set. Cut to a length that a recording can afford.
  std::string value(std::string_view name) const;
  /// The same without its secrets, for a value that is recorded.
  std::string masked_value(std::string_view name) const;
  std::string_view whole_value(std::string_view name) const;
  uint32_t number(std::string_view name) const;

  /// NAME=value for the variables that bear on speed. The others may hold secrets and are never recorded.
  std::vector<std::string> allowed() const;

 private:
  const char* const* variables_;
};

/// By which srun tells the nodes where its own standard error goes. It passes on the variables that start
/// with SLURM_ whatever --export says.
constexpr const char* output_file_variable = "SLURM_JOBWAKE_OUTPUT";

struct ErrorFile {
  std::string path;
  uint64_t size_bytes = 0;
};

/// Empty unless this process's standard error is a regular file.
std::optional<ErrorFile> own_error_file();

/// Stamps the step's start as now.
Assignment make_assignment(Step step, Settings settings, const char* const* command,
                           const Environment& environment);

}  // namespace jobwake
