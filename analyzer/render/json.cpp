#include "analyzer/render/json.hpp"

#include "analyzer/render/wording.hpp"

namespace jobwake {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

double to_seconds(uint64_t microseconds) { return static_cast<double>(microseconds) / 1e6; }

void add_ending(Json& object, const Ending& ending) {
  const bool exited = ending.state == Ending::State::completed || ending.state == Ending::State::failed;
  object["state"] = state_name(ending);
  object["exit_code"] = exited ? Json(ending.exit_code) : Json();
  object["signal"] = ending.signal != 0 ? Json(ending.signal) : Json();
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

std::string json_text(const Json& document) {
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace jobwake
