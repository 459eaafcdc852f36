#include <fmt/format.h>

#include "analyzer/cli/output.hpp"
#include "analyzer/cluster/analyses.hpp"
#include "analyzer/page/night_page.hpp"
#include "analyzer/render/night_formats.hpp"
#include "analyzer/render/terminal.hpp"
#include "config/settings_file.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

/// With nothing left for a compute node to find out in another way.
Words same_report(const Arguments& arguments, const Gathering& gathering) {
  Words words{Installation::of_this_code().command(),
              "nightly",
              fmt::format("--since=@{}", gathering.span.since),
              fmt::format("--until=@{}", gathering.span.until),
              "--store",
              gathering.store};
  if (const fs::path file = arguments.choice.settings_file(); !file.empty())
    words = words + Words{"--config", fs::absolute(file)};
  if (gathering.whose == Whose::everyones) words.emplace_back("--for-everyone");
  return gathering.cache.empty() ? words : words + Words{"--cache", gathering.cache};
}

/// The shards only fill the cache. The merge does whatever they have left undone, so it runs even if they
/// fail.
[[noreturn]] void submit(const Arguments& arguments, const Gathering& gathering) {
  const Words report = same_report(arguments, gathering);
  const Words options = Words{"--nodes=1", "--ntasks=1", fmt::format("--job-name={}", nightly_job_name),
                              "--profile-calls=off", "--chdir=/"} +
                        arguments.command;
  std::string script = "exec";
  for (const std::string& word : report) script += " " + shell_word(word);
  script += fmt::format(" --submit {} --shard \"$SLURM_ARRAY_TASK_ID\"", arguments.nightly.shards);
  Words variables = variables_outside_allocation();
  Child sbatch(Words{"sbatch", "--parsable", "--output=/dev/null",
                     fmt::format("--array=0-{}", arguments.nightly.shards - 1)} +
                   options + Words{"--wrap", script},
               variables);
  if (sbatch.finish(Clock::now() + 120s) != 0) fail("sbatch did not take the shards: {}", trim(sbatch.err()));
  const std::string array = sbatch.out().substr(0, sbatch.out().find_first_of(";\n"));
  if (::isatty(STDERR_FILENO))
    warn(fmt::format("submitted the shards as job {}; waiting for them and the merge", array));

  std::vector<char*> pointers = argument_pointers(variables);
  environ = pointers.data();
  become(Words{"srun", "--quiet", "--mpi=none", "--input=none", "--dependency=afterany:" + array} + options +
         report +
         Words{"--format", arguments.format, "--output",
               arguments.writes_a_file() ? fs::absolute(arguments.output).native() : "-"});
}

}  // namespace

void nightly_command(const Arguments& arguments) {
  constexpr size_t mail_width = 78;
  const NightlyArguments& nightly = arguments.nightly;
  const Settings settings = load_settings(arguments.choice.settings_file());
  const fs::path store = arguments.choice.store_path();
  if (!fs::exists(store) && (!settings.store_path.empty() || !arguments.choice.store_override().empty()))
    fail("the store {} is missing", store.native());
  ProgressLine progress("job");
  const Gathering gathering{store,
                            nightly.cache.empty() ? fs::path() : fs::absolute(nightly.cache),
                            settings,
                            nightly.span,
                            whose_to_oversee(store),
                            [&](size_t done, size_t all) { progress.show(done, all); },
                            [&](const std::string& fault) {
                              progress.erase();
                              warn(fault);
                            }};
  if (nightly.for_everyone && gathering.whose == Whose::own)
    fail("on {}, {} is not in the store's group, so the report would lack the others' jobs",
         environment_value("SLURMD_NODENAME"), user_name(::geteuid()));
  if (nightly.shard) return summarize_shard(gathering, *nightly.shard, nightly.shards);
  if (nightly.shards > 0) submit(arguments, gathering);

  const Night night = build_night(gathering);
  progress.erase();
  const std::string& format = arguments.format;
  if (format == "text" && terminal.width == SIZE_MAX) terminal.width = mail_width;
  const auto render = format == "json"         ? night_json
                      : format == "html"       ? night_page
                      : format == "csv"        ? night_csv
                      : format == "prometheus" ? night_prometheus
                                               : night_text;
  write_output(arguments, render(night));
}

}  // namespace jobwake
