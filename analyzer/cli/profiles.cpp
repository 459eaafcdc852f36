#include "analyzer/cli/profiles.hpp"

#include <algorithm>

#include "analyzer/cli/output.hpp"
#include "analyzer/findings/findings.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// A recording that was found without the settings can be read without them.
Thresholds thresholds_of(const SiteArguments& site) {
  try {
    return load_settings(site.settings_file()).findings;
  } catch (const std::runtime_error& error) {
    if (!site.config.empty()) throw;
    return warn(fmt::format("{}; the findings have their default thresholds", error.what())), Thresholds();
  }
}

}  // namespace

FoundJob job_of(const Arguments& arguments) {
  return find_job({arguments.job, arguments.run}, [&] { return arguments.site.store_path(); });
}

Profile profile_of(const Arguments& arguments, const FoundJob& job, ProfileOptions options) {
  const Thresholds thresholds = thresholds_of(arguments.site);
  ProgressLine progress;
  options.on_progress = [&](size_t done, size_t all) { progress.show(done, all); };
  if (arguments.ranks) options.ranks = parse_ranges(*arguments.ranks);
  Profile profile = build_profile(job, options);
  if (arguments.ranks && profile.ranks.empty()) {
    fail("none of the ranks {} was recorded; job {} has ranks 0-{}", *arguments.ranks, profile.job.job,
         profile.job.task_count - 1);
  }
  profile.findings = find_findings(profile, thresholds);
  return profile;
}

bool ended_badly(const Profile& profile, const FoundJob& job) {
  const auto terminated = [](const NodeRecording& file) { return file.progress.terminated_us != 0; };
  return profile.job.ending.state > Ending::State::unfinished ||
         std::any_of(job.run.files.begin(), job.run.files.end(), terminated);
}

}  // namespace jobwake
