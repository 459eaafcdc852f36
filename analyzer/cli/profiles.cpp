#include "analyzer/cli/profiles.hpp"

#include <algorithm>

#include "analyzer/cli/output.hpp"
#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/findings/findings.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// A recording that was found without the settings can be read without them.
Settings settings_of(const StoreChoice& choice) {
  try {
    return load_settings(choice.settings_file());
  } catch (const std::runtime_error& error) {
    if (!choice.config.empty()) throw;
    return warn(fmt::format("{}; the findings have their default thresholds", error.what())), Settings();
  }
}

/// Ranks that wait for ever are in MPI too, and fewer messages would not help them.
void drop_communication_of_a_hang(Profile& profile, const FoundJob& job, Duration hang_time) {
  const auto finding = std::ranges::find(profile.findings, Stake::loss_unless_hung, &Finding::stake);
  const bool runs_on = profile.job.ending.state == Ending::State::unfinished;
  if (finding == profile.findings.end() || !(runs_on || ended_badly(profile, job))) return;
  const auto hang = diagnose({.run = job.run, .over = !runs_on, .read_dwarf = false}, hang_time).hang;
  if (hang && static_cast<double>(hang->duration_us * profile.ranks.size()) > finding->stake_us / 2)
    profile.findings.erase(finding);
}

}  // namespace

FoundJob job_of(const Arguments& arguments) {
  return find_job({arguments.job, arguments.run}, [&] { return arguments.choice.store_path(); });
}

Profile profile_of(const Arguments& arguments, const FoundJob& job, ProfileOptions options) {
  const Settings settings = settings_of(arguments.choice);
  ProgressLine progress;
  options.on_progress = [&](size_t done, size_t all) { progress.show(done, all); };
  if (arguments.ranks) options.ranks = parse_ranges(*arguments.ranks);
  Profile profile = build_profile(job, options);
  if (arguments.ranks && profile.ranks.empty()) {
    fail("none of the ranks {} was recorded; job {} has ranks 0-{}", *arguments.ranks, profile.job.job,
         profile.job.task_count - 1);
  }
  profile.findings = find_findings(profile, settings.findings);
  drop_communication_of_a_hang(profile, job, std::chrono::seconds(settings.hang_seconds));
  return profile;
}

bool ended_badly(const Profile& profile, const FoundJob& job) {
  const auto terminated = [](const NodeRecording& file) { return file.progress.terminated_us != 0; };
  return profile.job.ending.state > Ending::State::unfinished ||
         std::any_of(job.run.files.begin(), job.run.files.end(), terminated);
}

}  // namespace jobwake
