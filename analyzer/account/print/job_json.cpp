#include "analyzer/account/print/job_json.hpp"

#include <cmath>

#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"

namespace jobwake {

void add_ending(Json& object, const Ending& ending) {
  const bool exited = ending.state == Ending::State::completed || ending.state == Ending::State::failed;
  object["state"] = state_name(ending);
  object["exit_code"] = exited ? Json(ending.exit_code) : Json();
  object["signal"] = ending.signal != 0 ? Json(ending.signal) : Json();
}

namespace {

void add_fate(Json& object, const Fate& fate) {
  object["verdict"] = verdict_name(fate.verdict);
  object["hidden_failure"] = fate.hides_failure;
}

}  // namespace

Json runs_json(const JobOutline& job) {
  return {{"count", job.all_run_count()}, {"elapsed_seconds", to_seconds(job.all_runs_us())}};
}

Json job_json(const JobOutline& job) {
  Json object{{"id", job.job},
              {"name", job.name},
              {"user", job.user},
              {"cluster", or_null(job.cluster)},
              {"partition", or_null(job.partition)},
              {"account", or_null(job.account)},
              {"started", to_seconds(job.started_unix_us)},
              {"elapsed_seconds", to_seconds(job.elapsed_us)},
              {"nodes", job.node_count},
              {"ranks", job.task_count},
              {"path", job.directory.native()}};
  add_fate(object, job.fate);
  add_ending(object, job.ending);
  Json& steps = object["steps"] = Json::array();
  for (const StepOutline& step : job.steps) {
    steps.push_back({{"id", step.id},
                     {"command", step.command},
                     {"node_list", step.node_list},
                     {"nodes", step.node_count},
                     {"ranks", step.rank_count()},
                     {"started", to_seconds(step.started_unix_us)},
                     {"elapsed_seconds", to_seconds(step.elapsed_us)}});
    add_fate(steps.back(), step.fate);
    add_ending(steps.back(), step.ending);
  }
  return object;
}

Json frame_json(const Names& names, uint32_t location) {
  const Location& place = names.locations[location];
  const Function& function = names.functions[place.function];
  return {{"function", function.name},
          {"file", or_null(names.files[place.file])},
          {"line", place.line != 0 ? Json(place.line) : Json()},
          {"module", or_null(function.module)}};
}

Json coverage_json(const Profile& profile) {
  const Coverage& has = profile.coverage;
  Json notes = Json::array();
  for (const Gap& gap : has.gaps) notes.push_back(gap_sentence(gap));
  return {{"ranks_expected", has.ranks_expected},
          {"ranks_recorded", has.ranks_recorded},
          {"missing_nodes", has.missing_nodes},
          {"samples", has.samples},
          {"lost_samples", has.lost_samples},
          {"complete_path_share", has.complete_path_share()},
          {"unsampled_cpu_seconds", to_seconds(profile.time_in(Activity::unsampled).total)},
          {"source", has.source},
          {"hz", std::round(has.hz)},
          {"kernel_time_sampled", has.kernel_time_sampled},
          {"notes", notes}};
}

}  // namespace jobwake
