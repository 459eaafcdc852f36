#include "lib/slurm/job_state.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

enum class Phase : uint8_t { untold, active, own_end, imposed_end };

struct StateRow {
  JobState::Code code;
  std::string_view word;
  Phase phase;
};

constexpr StateRow state_rows[] = {
    {JobState::unknown, "", Phase::untold},
    {JobState::other, "", Phase::untold},
    {JobState::pending, "PENDING", Phase::active},
    {JobState::configuring, "CONFIGURING", Phase::active},
    {JobState::running, "RUNNING", Phase::active},
    {JobState::suspended, "SUSPENDED", Phase::active},
    {JobState::stopped, "STOPPED", Phase::active},
    {JobState::signaling, "SIGNALING", Phase::active},
    {JobState::resizing, "RESIZING", Phase::active},
    {JobState::completing, "COMPLETING", Phase::imposed_end},
    {JobState::completed, "COMPLETED", Phase::own_end},
    {JobState::failed, "FAILED", Phase::own_end},
    {JobState::out_of_memory, "OUT_OF_MEMORY", Phase::own_end},
    {JobState::cancelled, "CANCELLED", Phase::imposed_end},
    {JobState::timeout, "TIMEOUT", Phase::imposed_end},
    {JobState::deadline, "DEADLINE", Phase::imposed_end},
    {JobState::preempted, "PREEMPTED", Phase::imposed_end},
    {JobState::requeued, "REQUEUED", Phase::imposed_end},
    {JobState::node_fail, "NODE_FAIL", Phase::imposed_end},
    {JobState::boot_fail, "BOOT_FAIL", Phase::imposed_end},
};

static_assert(std::size(state_rows) == JobState::boot_fail + 1, "each code needs a row");
static_assert(std::ranges::is_sorted(state_rows, {}, &StateRow::code), "a code is the index of its row");

}  // namespace

JobState::JobState(Code code) : code_(code), word_(state_rows[code].word) {}

JobState JobState::named(std::string_view word) {
  const auto* const row = std::ranges::find(state_rows, word, &StateRow::word);
  JobState state(row == std::end(state_rows) ? other : row->code);
  state.word_ = word;
  return state;
}

JobState JobState::listed(std::string_view state, std::string_view reason) {
  // "by 1000" follows CANCELLED.
  JobState stated = named(state.substr(0, state.find(' ')));
  if (stated != completing) return stated;
  if (reason == "TimeLimit") return timeout;
  // A job that is requeued is held, or must wait a while before it starts again.
  if (reason == "BeginTime" || contains_any(reason, {"requeued", "JobHeld"})) return requeued;
  if (reason == "DeadLine") return deadline;
  if (reason == "NodeDown") return node_fail;
  if (reason == "OutOfMemory") return out_of_memory;
  return stated;
}

JobState JobState::announced(std::string_view line) {
  if (contains_any(line, {"DUE TO TIME LIMIT"})) return timeout;
  if (contains_any(line, {"DUE TO PREEMPTION"})) return preempted;
  if (contains_any(line, {"DUE TO JOB REQUEUE"})) return requeued;
  if (contains_any(line, {"DUE TO NODE FAILURE"})) return node_fail;
  return cancelled;
}

bool JobState::is_active() const { return state_rows[code_].phase == Phase::active; }

bool JobState::is_imposed() const { return state_rows[code_].phase == Phase::imposed_end; }

std::string state_list(std::initializer_list<JobState> states) {
  std::vector<std::string> words;
  words.reserve(states.size());
  for (const JobState& state : states) words.push_back(state.word());
  return join(words, ",");
}

}  // namespace jobwake
