#include "spank_plugin/slurm/step_items.hpp"

#include "lib/sys/cpus.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/slurm/job_label.hpp"

namespace jobwake {

char** command_of(spank_t spank) {
  int word_count = 0;
  char** command = nullptr;
  spank_get_item(spank, S_JOB_ARGV, &word_count, &command);
  return command;
}

std::string step_id(spank_t spank) {
  switch (const auto id = item<uint32_t>(spank, S_JOB_STEPID)) {
    case 0xfffffffa: return "interactive";
    case 0xfffffffb: return "batch";
    case 0xfffffffc: return "extern";
    default: return std::to_string(id);
  }
}

// The job's own environment gets this variable only later, and may hold the submitting node's until then.
std::string node_name() { return environment_value("SLURMD_NODENAME"); }

std::optional<std::string> options_lost_in_export(spank_t spank) {
  char options[4200];
  if (spank_getenv(spank, "SLURM_SPANK__SLURM_SPANK_OPTION_jobwake_profile_calls", options, sizeof options) !=
      ESPANK_SUCCESS)
    return std::nullopt;
  return options;
}

StepFacts step_facts(spank_t spank) {
  const Environment environment(item<char**>(spank, S_JOB_ENV));
  char** command = command_of(spank);
  return {environment.value("SLURM_JOB_PARTITION"), environment.value("SLURM_JOB_ACCOUNT"),
          command && *command ? *command : ""};
}

Identity job_identity(spank_t spank) {
  Identity identity;
  gid_t* groups = nullptr;
  int group_count = 0;
  if (spank_get_item(spank, S_JOB_UID, &identity.user) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_GID, &identity.group) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS) {
    fail("Slurm did not name the job's user");
  }
  if (groups) identity.groups.assign(groups, groups + group_count);
  return identity;
}

Assignment assignment_for(spank_t spank, Settings settings) {
  const Environment environment(item<char**>(spank, S_JOB_ENV));
  Step step;
  step.cluster = environment.value("SLURM_CLUSTER_NAME");
  step.job_id = item<uint32_t>(spank, S_JOB_ID);
  step.job = job_label(spank, environment);
  step.id = step_id(spank);
  step.restart_count = environment.number("SLURM_RESTART_COUNT");
  step.job_name = environment.masked_value("SLURM_JOB_NAME");
  step.partition = environment.value("SLURM_JOB_PARTITION");
  step.account = environment.value("SLURM_JOB_ACCOUNT");
  step.node = node_name();
  step.node_index = item<uint32_t>(spank, S_JOB_NODEID);
  step.allocated_cpus = item<uint16_t>(spank, S_JOB_NCPUS);
  step.threads_per_core = threads_per_core();
  step.allocated_memory_mib = item<uint64_t>(spank, S_STEP_ALLOC_MEM);
  if (step.id == "batch") {
    step.node_list = step.node;
    step.node_count = step.task_count = 1;
  } else {
    step.launch = environment.value("SLURM_SRUN_COMM_HOST") + ":" + environment.value("SLURM_SRUN_COMM_PORT");
    step.node_list = environment.value("SLURM_STEP_NODELIST");
    step.node_count = item<uint32_t>(spank, S_JOB_NNODES);
    step.task_count = item<uint32_t>(spank, S_JOB_TOTAL_TASK_COUNT);
    step.heterogeneous = environment.number("SLURM_STEP_NUM_TASKS") > step.task_count;
    // Each component has its own port.
    if (step.heterogeneous) step.launch = environment.value("SLURM_SRUN_COMM_HOST");
  }

  return make_assignment(std::move(step), std::move(settings), command_of(spank), environment);
}

}  // namespace jobwake
