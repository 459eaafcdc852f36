#include "analyzer/nightly/request.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/format/progress_line.hpp"
#include "analyzer/nightly/analyses.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

Gathering gathering_for(const NightlyRequest& request, ProgressLine& progress) {
  const Settings settings = request.choice.settings();
  const fs::path store = request.choice.store_path();
  const bool is_named = !settings.store_path.empty() || !request.choice.store_override().empty();
  if (!fs::exists(store) && is_named) fail("the store {} is missing", store.native());
  const Whose whose = whose_to_oversee(store);
  if (request.for_everyone && whose == Whose::own)
    fail("on {}, {} is not in the store's group, so the report would lack the others' jobs",
         environment_value("SLURMD_NODENAME"), user_name(::geteuid()));
  const auto show_progress = [&progress](size_t done, size_t all) { progress.show(done, all); };
  const auto tell_fault = [&progress](const std::string& fault) {
    progress.erase();
    say(fault);
  };
  return {store,     request.cache.empty() ? fs::path() : fs::absolute(request.cache),
          settings,  request.span,
          whose,     show_progress,
          tell_fault};
}

/// With nothing left for a compute node to find out in another way.
Words same_report(const NightlyRequest& request, const Gathering& gathering) {
  Words words{Installation::of_this_code().command(),
              "nightly",
              fmt::format("--since=@{}", gathering.span.since),
              fmt::format("--until=@{}", gathering.span.until),
              "--store",
              gathering.store};
  if (const fs::path file = request.choice.settings_file(); !file.empty())
    words = words + Words{"--config", fs::absolute(file)};
  if (gathering.whose == Whose::everyones) words.emplace_back("--for-everyone");
  return gathering.cache.empty() ? words : words + Words{"--cache", gathering.cache};
}

}  // namespace

Night make_night(const NightlyRequest& request) {
  ProgressLine progress("job");
  return build_night(gathering_for(request, progress));
}

void prepare_shard(const NightlyRequest& request, size_t shard, size_t shards) {
  ProgressLine progress("job");
  summarize_shard(gathering_for(request, progress), shard, shards);
}

void submit_night(const NightlyRequest& request, const Submission& submission) {
  ProgressLine progress("job");
  const Words report = same_report(request, gathering_for(request, progress));
  const Words options = Words{"--nodes=1", "--ntasks=1", fmt::format("--job-name={}", nightly_job_name),
                              "--profile-calls=off", "--chdir=/"} +
                        submission.slurm_options;
  std::string script = "exec";
  for (const std::string& word : report) script += " " + shell_word(word);
  script += fmt::format(" --submit {} --shard \"$SLURM_ARRAY_TASK_ID\"", submission.shards);
  Words variables = variables_outside_allocation();
  Child sbatch(Words{"sbatch", "--parsable", "--output=/dev/null",
                     fmt::format("--array=0-{}", submission.shards - 1)} +
                   options + Words{"--wrap", script},
               variables);
  if (sbatch.finish(Clock::now() + 120s) != 0) fail("sbatch did not take the shards: {}", trim(sbatch.err()));
  const std::string array = sbatch.out().substr(0, sbatch.out().find_first_of(";\n"));
  if (::isatty(STDERR_FILENO))
    say(fmt::format("submitted the shards as job {}; waiting for them and the merge", array));

  std::vector<char*> pointers = argument_pointers(variables);
  environ = pointers.data();
  become(Words{"srun", "--quiet", "--mpi=none", "--input=none", "--dependency=afterany:" + array} + options +
         report + Words{"--format", submission.format, "--output", submission.output} +
         submission.more_options);
}

}  // namespace jobwake
