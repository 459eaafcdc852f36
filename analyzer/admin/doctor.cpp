#include <fmt/format.h>

#include "analyzer/admin/checks.hpp"
#include "config/policy.hpp"
#include "config/settings_file.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using enum Check::Status;

Check check_settings(const fs::path& file, const SlurmParameters& slurm, Settings& settings) {
  try {
    settings = load_settings(file);
  } catch (const std::runtime_error& error) {
    return {"settings", problem, error.what(),
            "Mend that file; until then no step is profiled. jobwake.example.toml explains each key."};
  }
  if (file.empty()) return {"settings", ok, "there is no file, so the defaults apply"};
  struct stat status {};
  ::stat(file.c_str(), &status);
  if ((status.st_mode & (S_IWOTH | S_IROTH)) != S_IROTH)
    return {"settings", problem,
            fmt::format("{} has mode {:o}; all must read it, and only admins write it", file.native(),
                        status.st_mode & 07777),
            "chmod 644 " + shell_word(file.native())};
  const auto unkillable = slurm.find("UnkillableStepTimeout");
  if (unkillable != slurm.end() &&
      std::strtoul(unkillable->second.c_str(), nullptr, 10) <= 2 * settings.finish_timeout_seconds) {
    return {
        "settings", warning,
        fmt::format(
            "a step may take {} s to end, and UnkillableStepTimeout is {}: a hanging store could drain nodes",
            2 * settings.finish_timeout_seconds, unkillable->second),
        "Lower [collector] finish_timeout_seconds, or raise Slurm's timeout."};
  }
  if (!settings.policy.enabled)
    return {"settings", warning, file.native() + " turns all profiling off", "Set [policy] enabled = true."};
  return {"settings", ok, file.native()};
}

/// Such a name profiles nothing, and no job would tell.
void check_policy(const Policy& policy, std::vector<Check>& checks) {
  for (const std::string& account : policy.accounts) {
    if (account != lower_case(account))
      checks.push_back(
          {"policy", problem,
           fmt::format("[policy] accounts has '{}', but Slurm has all accounts in lower case", account),
           fmt::format("Write '{}'.", lower_case(account))});
  }
  if (policy.partitions.empty()) return;
  const SlurmOutput output = query_slurm({"sinfo", "--noheader", "--all", "--format=%R"}, Clock::now() + 10s);
  if (!output.text) return;
  const std::vector<std::string_view> known = split(*output.text, '\n');
  for (const std::string& pattern : policy.partitions) {
    if (std::ranges::any_of(known, [&](std::string_view name) { return matches_any(Words{pattern}, name); }))
      continue;
    const auto twin = std::ranges::find_if(known, [&](std::string_view name) {
      return matches_any(Words{lower_case(pattern)}, lower_case(name));
    });
    checks.push_back({"policy", problem,
                      fmt::format("[policy] partitions has '{}', which is no partition", pattern),
                      twin != known.end() ? fmt::format("Case matters: Slurm has '{}'.", *twin)
                                          : "Name one of: " + join({known.begin(), known.end()}, ", ")});
  }
}

}  // namespace

std::vector<Check> check_this_machine(const DoctorsPatient& patient) {
  std::vector<Check> checks{check_installation()};
  const SlurmParameters slurm = slurm_parameters(Clock::now() + 10s);
  fs::path plugins_file = patient.settings_file;
  check_plugin(slurm, checks, plugins_file);

  Settings settings;
  checks.push_back(check_settings(plugins_file, slurm, settings));
  const bool has_settings = checks.back().status != problem;
  if (has_settings) check_policy(settings.policy, checks);
  std::error_code error;
  if (plugins_file != patient.settings_file && !fs::equivalent(plugins_file, patient.settings_file, error)) {
    Settings commands;
    const Check own = check_settings(patient.settings_file, slurm, commands);
    if (own.status == problem) {
      checks.push_back(own);
    } else if (has_settings && commands.store_path != settings.store_path && patient.store_override.empty()) {
      const auto store_of = [](const Settings& each) {
        return each.store_path.empty() ? "each user's home" : each.store_path;
      };
      checks.push_back(
          {"settings", warning,
           fmt::format("the plugin records to {}, but the jobwake command looks in {}", store_of(settings),
                       store_of(commands)),
           "Keep one file, in /etc/jobwake.toml or PREFIX/etc/jobwake.toml, where both find it."});
    }
  }
  if (has_settings || !patient.store_override.empty())
    checks.push_back(check_store_directory(patient.store_override.empty() ? fs::path(settings.store_path)
                                                                          : patient.store_override));
  if (has_settings) checks.push_back(check_spool(settings.spool_path, slurm));
  checks.push_back(check_perf("/proc/sys"));
  checks.push_back(check_ptrace("/proc/sys"));
  return checks;
}

}  // namespace jobwake
