#include "lib/slurm/query.hpp"

#include <system_error>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// These say how to reach the cluster, and not what to ask of it.
bool leads_to_cluster(std::string_view variable) {
  return starts_with_any(variable, {"SLURM_CONF=", "SLURM_CONF_SERVER=", "SLURM_JWT=", "SLURM_SACK_"});
}

bool is_slurm_option(std::string_view variable) {
  return starts_with_any(variable, {"SLURM_", "_SLURM_SPANK_OPTION_", "SLURMD_DEBUG=", "SACCT_", "SALLOC_",
                                    "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SQUEUE_", "SRUN_"});
}

}  // namespace

SlurmOutput query_slurm(Words command, Instant deadline) {
  try {
    Child child(std::move(command), variables_outside_allocation() + Words{"SLURM_TIME_FORMAT=%s"});
    const bool succeeded = child.finish(deadline) == 0;
    return {succeeded ? std::optional(child.out()) : std::nullopt, std::string(trim(child.err()))};
  } catch (const std::system_error& error) {
    return {.complaint = error.what(), .started = false};
  }
}

Words variables_outside_allocation() {
  return own_variables(
      [](std::string_view variable) { return !is_slurm_option(variable) || leads_to_cluster(variable); });
}

std::vector<Words> rows_of(std::string_view text, size_t count) {
  std::vector<Words> rows;
  for (std::string_view line : split(text, '\n')) {
    for (Words& row = rows.emplace_back(); row.size() < count;) {
      const size_t end = row.size() + 1 == count ? line.size() : std::min(line.find('|'), line.size());
      row.emplace_back(trim(line.substr(0, end)));
      line.remove_prefix(std::min(end + 1, line.size()));
    }
  }
  return rows;
}

std::map<std::string, std::string> slurm_parameters(Instant deadline) {
  std::map<std::string, std::string> parameters;
  const std::string text = query_slurm({"scontrol", "show", "config"}, deadline).text.value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos && !line.ends_with("(null)"))
      parameters.emplace(trim(line.substr(0, equals)), trim(line.substr(equals + 1)));
  }
  return parameters;
}

}  // namespace jobwake
