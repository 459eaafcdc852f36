#include "spank_plugin/slurm/job_label.hpp"

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {
namespace {

/// JOB:ARRAY:INDEX. srun passes on the variables that start with SLURM_ whatever --export says.
constexpr const char* array_task_variable = "SLURM_JOBWAKE_ARRAY_TASK";
constexpr uint32_t slurms_no_value = 0xfffffffe;
constexpr uint32_t most_components = 128;

struct ArrayTask {
  uint32_t array = 0;
  uint32_t index = 0;
};

bool is_batch_step(spank_t spank) { return spank_context() == S_CTX_REMOTE && step_id(spank) == "batch"; }

/// In any other step, Slurm takes these items from the variables.
std::optional<ArrayTask> array_task_of_batch_step(spank_t spank) {
  const ArrayTask task{item<uint32_t>(spank, S_JOB_ARRAY_ID), item<uint32_t>(spank, S_JOB_ARRAY_TASK_ID)};
  return task.array != 0 && task.index != slurms_no_value ? std::optional(task) : std::nullopt;
}

std::optional<ArrayTask> array_task_in(const Environment& environment, uint32_t job_id) {
  const std::string passed_on = environment.value(array_task_variable);
  const std::vector<std::string_view> parts = split(passed_on, ':');
  const auto number = [&](size_t part) { return parse_number<uint32_t>(parts[part]).value_or(0); };
  if (parts.size() == 3 && number(0) == job_id) return ArrayTask{number(1), number(2)};
  // One task of each array has the array's id for its own.
  const auto index = parse_number<uint32_t>(environment.value("SLURM_ARRAY_TASK_ID"));
  if (index && environment.number("SLURM_ARRAY_JOB_ID") == job_id) return ArrayTask{job_id, *index};
  return std::nullopt;
}

std::optional<std::string> component_label(const Environment& environment, uint32_t job_id) {
  const uint32_t components = std::min(environment.number("SLURM_HET_SIZE"), most_components);
  // srun sets only the older names.
  for (const std::string_view prefix : {"SLURM_JOB_ID_HET_GROUP_", "SLURM_JOB_ID_PACK_GROUP_"}) {
    const auto id_of = [&](uint32_t component) {
      return environment.number(fmt::format("{}{}", prefix, component));
    };
    // The components of a step within a plain job all have its id.
    if (components < 2 || id_of(0) == id_of(1)) continue;
    for (uint32_t component = 0; component < components; ++component) {
      if (id_of(component) == job_id) return fmt::format("{}+{}", id_of(0), component);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string job_label(spank_t spank, const Environment& environment) {
  const auto job_id = item<uint32_t>(spank, S_JOB_ID);
  const auto task =
      is_batch_step(spank) ? array_task_of_batch_step(spank) : array_task_in(environment, job_id);
  if (task) return fmt::format("{}_{}", task->array, task->index);
  // srun speaks of all components at once.
  if (spank_context() != S_CTX_REMOTE) return std::to_string(job_id);
  return component_label(environment, job_id).value_or(std::to_string(job_id));
}

void pass_on_array_task(spank_t spank) {
  const auto task = is_batch_step(spank) ? array_task_of_batch_step(spank) : std::nullopt;
  if (!task) return;
  const std::string value =
      fmt::format("{}:{}:{}", item<uint32_t>(spank, S_JOB_ID), task->array, task->index);
  spank_setenv(spank, array_task_variable, value.c_str(), 1);
}

}  // namespace jobwake
