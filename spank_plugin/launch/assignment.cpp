#include "spank_plugin/launch/assignment.hpp"

#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

constexpr size_t max_value_bytes = 1024;
constexpr size_t max_node_list_bytes = 65536;
constexpr size_t max_search_path_bytes = 16384;
constexpr size_t max_command_bytes = 4096;

constexpr std::string_view allowed_names[] = {"OMP_NUM_THREADS",
                                              "ENVIRONMENT",
                                              "OMP_PROC_BIND",
                                              "OMP_PLACES",
                                              "OMP_WAIT_POLICY",
                                              "OMP_SCHEDULE",
                                              "GOMP_SPINCOUNT",
                                              "GOMP_CPU_AFFINITY",
                                              "KMP_AFFINITY",
                                              "KMP_BLOCKTIME",
                                              "MKL_NUM_THREADS",
                                              "OPENBLAS_NUM_THREADS",
                                              "CUDA_VISIBLE_DEVICES",
                                              "ROCR_VISIBLE_DEVICES",
                                              "CUDA_INJECTION64_PATH",
                                              "SLURM_JOB_GPUS",
                                              "SLURM_STEP_GPUS",
                                              "SLURM_CPU_BIND_TYPE",
                                              "SLURM_CPUS_PER_TASK",
                                              "SLURM_MPI_TYPE",
                                              "SLURM_JOB_QOS",
                                              "SLURM_JOB_START_TIME",
                                              "SLURM_JOB_END_TIME",
                                              "SLURM_MEM_PER_NODE",
                                              "SLURM_MEM_PER_CPU",
                                              "SLURM_ARRAY_TASK_COUNT",
                                              "SLURM_STEP_TASKS_PER_NODE",
                                              "SLURM_JOB_CPUS_PER_NODE",
                                              "SLURM_JOB_NODELIST",
                                              "RANK",
                                              "LOCAL_RANK",
                                              "WORLD_SIZE",
                                              "OMPI_COMM_WORLD_RANK",
                                              "OMPI_COMM_WORLD_SIZE",
                                              "LOADEDMODULES"};

std::string cut_value(std::string_view name, std::string_view value) {
  return std::string(first_bytes(value, name.ends_with("NODELIST") ? max_node_list_bytes : max_value_bytes));
}

}  // namespace

std::string_view Environment::whole_value(std::string_view name) const {
  for (const char* const* each = variables_; each && *each; ++each) {
    const std::string_view variable = *each;
    if (variable.size() > name.size() && variable[name.size()] == '=' && variable.starts_with(name))
      return variable.substr(name.size() + 1);
  }
  return {};
}

std::string Environment::value(std::string_view name) const { return cut_value(name, whole_value(name)); }

std::string Environment::masked_value(std::string_view name) const {
  return cut_value(name, mask_secrets(whole_value(name)));
}

uint32_t Environment::number(std::string_view name) const {
  return parse_number<uint32_t>(value(name)).value_or(0);
}

std::vector<std::string> Environment::allowed() const {
  std::vector<std::string> variables;
  for (const std::string_view name : allowed_names) {
    if (const std::string text = masked_value(name); !text.empty())
      variables.push_back(std::string(name) + "=" + text);
  }
  return variables;
}

std::optional<ErrorFile> own_error_file() {
  struct stat status {};
  std::error_code error;
  if (::fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink == 0)
    return std::nullopt;
  const fs::path path = fs::read_symlink("/proc/self/fd/2", error);
  return error ? std::nullopt : std::optional(ErrorFile{path, static_cast<uint64_t>(status.st_size)});
}

Assignment make_assignment(Step step, Settings settings, const char* const* command,
                           const Environment& environment) {
  std::vector<std::string> words;
  for (const char* const* word = command; word && *word; ++word) words.emplace_back(*word);
  size_t room = max_command_bytes;
  for (const std::string& word : mask_secrets(words)) {
    if (room == 0) break;
    step.command.emplace_back(first_bytes(word, room));
    room -= settings.policy.record_command_lines ? std::min(room, word.size() + 1) : room;
  }
  step.environment = environment.allowed();
  step.started_unix_us = unix_now_us();
  step.writer_version = JOBWAKE_VERSION;
  return {.step = std::move(step),
          .settings = std::move(settings),
          .origin_ns = monotonic_now_ns(),
          .xdg_state_home = environment.value("XDG_STATE_HOME"),
          .home = environment.value("HOME"),
          .search_path = environment_value("PATH") + ":" +
                         std::string(environment.whole_value("PATH").substr(0, max_search_path_bytes)),
          .slurm_conf = environment.value("SLURM_CONF"),
          .working_directory = environment.value("PWD"),
          .output_file = environment.value(output_file_variable),
          .is_at_terminal = !environment.value("SLURM_PTY_PORT").empty()};
}

}  // namespace jobwake
