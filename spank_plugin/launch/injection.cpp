#include "spank_plugin/launch/injection.hpp"

#include <fstream>
#include <sstream>

#include "config/settings_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/filter_count.hpp"
#include "spank_plugin/rank/static_runtime.hpp"

namespace jobwake {
namespace {

constexpr Duration longest_gate_wait = 2s;
/// CUDA's driver loads the library that this names.
constexpr char tracer_variable[] = "CUDA_INJECTION64_PATH";

std::string preloadable_library() {
  std::string path = Installation::of_this_code().rank_library();
  if (::access(path.c_str(), R_OK) != 0) fail_errno("cannot read {}", path);
  if (path.find_first_of(" :") != std::string::npos)
    fail("LD_PRELOAD cannot name {}, which has a space or a colon", path);
  return path;
}

std::string obstacle_to_tracer(const Step& step) {
  const std::string tracer = Installation::of_this_code().tracer();
  if (::access(tracer.c_str(), R_OK) != 0) return "this jobwake was built without CUPTI's headers";
  const std::string other = variable_of(step, tracer_variable);
  return other.empty() || other == tracer ? ""
                                          : fmt::format("{} names another tool, {}", tracer_variable, other);
}

/// The user's own preloads, without those that a profiled script has passed on.
std::string others_preloads(const Environment& environment) {
  const Installation ours = Installation::of_this_code();
  std::vector<std::string> others;
  for (const std::string_view preload : split(environment.whole_value("LD_PRELOAD"), ':')) {
    if (preload != ours.rank_library().native() && preload != ours.cupti_gate().native())
      others.emplace_back(preload);
  }
  return join(others, ":");
}

void withdraw_tracer(const Environment& environment, Variables& variables) {
  if (environment.whole_value(tracer_variable) == Installation::of_this_code().tracer().native())
    variables.emplace_back(tracer_variable, "");
}

/// Enough for half a second, which is several of the collector's rounds.
uint32_t slots_for(const Assignment& assignment) {
  const Settings& settings = assignment.settings;
  const uint32_t affordable =
      std::clamp(settings.ring_total_mib * 1024 / settings.stack_copy_kib, 1U, board::max_slots);
  return std::min(affordable,
                  std::max(128U, std::min(settings.hz, 1000U) * assignment.step.allocated_cpus / 2));
}

bool is_site_store(const std::string& store) {
  try {
    return store.empty() || load_settings(installed_settings_file()).store_path == store;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// The tasks inherit these seccomp filters. They have let this process make the board, so they are taken to
/// allow the library's system calls too.
uint64_t own_filter_count() {
  std::ostringstream status;
  status << std::ifstream("/proc/self/status").rdbuf();
  return std::min(board::seccomp_filter_count(status.view()), board::max_known_filters);
}

template <size_t size>
void set_text(char (&field)[size], const std::string& text) {
  printable(text).copy(field, size - 1);
}

}  // namespace

Variables without_injection(const Environment& environment) {
  if (environment.whole_value(board::variable).empty()) return {};
  Variables variables{
      {board::variable, ""}, {board::step_variable, ""}, {"LD_PRELOAD", others_preloads(environment)}};
  withdraw_tracer(environment, variables);
  return variables;
}

Injection::Injection(const Assignment& assignment, const Options& options, const Identity& identity)
    : library_(preloadable_library()),
      tracer_obstacle_(options.gpu ? obstacle_to_tracer(assignment.step) : ""),
      traces_gpu_(options.gpu && tracer_obstacle_.empty()),
      board_(SharedBoard::create(identity.user, identity.group, slots_for(assignment),
                                 assignment.settings.stack_copy_kib * 1024,
                                 traces_gpu_ ? board::max_parcels : 0)),
      of_srun_(!assignment.step.launch.empty() && assignment.step.id != "interactive"),
      board_name_(
          fmt::format("{}:{}:{:02}:{}", board_.id(), board_->key, own_filter_count(), board::no_voucher)) {
  const Step& step = assignment.step;
  set_text(board_->job, step_name(step));
  set_text(board_->node, step.node);
  const Duration start_timeout = assignment.settings.start_timeout_seconds * 1s;
  board_->gate_deadline_ns = assignment.origin_ns + (start_timeout + longest_gate_wait) / 1ns;
  const std::vector<std::string>& left_alone = assignment.settings.programs_left_alone;
  for (size_t i = 0; i < left_alone.size(); ++i) set_text(board_->left_alone[i], left_alone[i]);
  board_->left_alone_count = static_cast<uint32_t>(left_alone.size());
  board_->job_id = step.job_id;
  board_->max_cubin_bytes = assignment.settings.max_cubin_bytes();
  board_->logs_mpi = options.mpi && assignment.settings.policy.record_mpi_calls;
  board_->launcher_pid = ::getpid();

  if (!options.holds()) return;
  board_->holds_at_start = options.hold_at_start;
  board_->holds_at_abort = options.hold_at_abort;

  board_->hold_seconds = options.hold_timeout_seconds;
  if (const std::string& store = assignment.settings.store_path; !is_site_store(store)) {
    set_text(board_->command_options, " --store " + shell_word(store));
  }
  // The user can already write to the board, so root must take no index from it.
  std::vector<board::RankRange> ranges;
  for (const uint32_t rank : options.hold_ranks) {
    if (ranges.empty() || ranges.back().last + 1 != rank) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  ranges.resize(std::min<size_t>(ranges.size(), board::max_hold_ranges));
  std::copy(ranges.begin(), ranges.end(), board_->hold_ranges);
  board_->hold_range_count = static_cast<uint32_t>(ranges.size());
}

void Injection::turn_off() {
  board_->state = board::State::off;
  ++board_->releases;
}

bool Injection::reaches_task(char* const* command, const Environment& environment) const {
  // Slurm has yet to start its own container, while an earlier plugin has already entered its.
  if (!environment.whole_value("SLURM_CONTAINER").empty() || ::access(library_.c_str(), F_OK) != 0)
    return false;
  const std::string search_path(environment.whole_value("PATH"));
  return !command || !rank::is_static_runtime({command[0], search_path.c_str(), command}, library_);
}

Variables Injection::variables(const Environment& environment) const {
  Variables variables{{board::variable, board_name_}, {board::step_variable, of_srun_ ? board_name_ : ""}};

  // Last, so that the user's own preloads still win.
  std::string preloads = others_preloads(environment);
  if (!preloads.empty()) preloads += ':';
  if (traces_gpu_) {
    preloads += Installation::of_this_code().cupti_gate().native() + ':';
    variables.emplace_back(tracer_variable, Installation::of_this_code().tracer());
  } else {
    withdraw_tracer(environment, variables);
  }
  variables.emplace_back("LD_PRELOAD", preloads + library_);
  return variables;
}

}  // namespace jobwake
