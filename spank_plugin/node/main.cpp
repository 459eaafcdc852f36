// The parts of the jobwake command that must run on a compute node, as the user:
//
//   jobwake-node release JOB.STEP
//   jobwake-node attach JOB.STEP PID GDB_ARGUMENT...
//   jobwake-node look JOB
//   jobwake-node recover SPOOL STORE

#include <fcntl.h>
#include <thread>
#include "lib/recording/reader.hpp"
#include "lib/recording/relay.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/record/publish.hpp"
#include "spank_plugin/node/step_process.hpp"

namespace jobwake {
namespace {

int release(const std::string& job) {
  for (const SharedBoard& shared : SharedBoard::attach_all()) {
    if (text_of(shared->job) == job) ++shared->releases;
  }
  return 0;
}

[[noreturn]] void attach(const std::string& step, const std::string& pid, const Words& gdb_arguments) {
  check_process_of_step(parse_number<pid_t>(pid).value_or(0), step);
  become(Words{"gdb", "-q", "-p", pid} + gdb_arguments);
}

/// A collector that is running, or waits for a CPU, is slow and not stuck.
void await_look(const SharedBoard& shared, uint32_t request, Instant asked) {
  constexpr Duration patience = 1500ms;
  constexpr Duration utmost_patience = 15s;
  Instant last_at_work = asked;
  while (shared->looks_taken < request &&
         Clock::now() < std::min(last_at_work + patience, asked + utmost_patience)) {
    std::this_thread::sleep_for(2ms);
    const std::string status = read_if_there(fmt::format("/proc/{}/status", shared->collector_pid));
    if (field_text(status, "State:").starts_with('R')) last_at_work = Clock::now();
  }
}

/// Prints the recordings of the job's steps here, as of now; an empty one for a step whose collector
/// has not answered. `job` is a plain id, or run-PID.
int look(const std::string& job) {
  const std::string node = environment_value("SLURMD_NODENAME");
  std::vector<SharedBoard> boards = SharedBoard::attach_all();
  std::erase_if(boards, [&](const SharedBoard& shared) {
    // One host can be several of Slurm's nodes.
    const bool is_wanted = shared->job_id == 0
                               ? text_of(shared->job) == job
                               : std::to_string(shared->job_id) == job && text_of(shared->node) == node;
    return !is_wanted || shared->state == board::State::off;
  });
  std::vector<uint32_t> requests;
  for (const SharedBoard& shared : boards) {
    requests.push_back(++shared->looks_asked);
    board::ring(shared->bell);
  }
  const Instant asked = Clock::now();
  std::vector<std::string> recordings;
  for (size_t i = 0; i < boards.size(); ++i) {
    await_look(boards[i], requests[i], asked);
    // Root must not open what a user's board names.
    if (boards[i].owner() != ::geteuid()) continue;
    const bool has_answered = boards[i]->looks_taken >= requests[i];
    recordings.push_back(has_answered ? read_if_there(text_of(boards[i]->spool_file)) : "");
  }
  if (recordings.empty() && has_collector_without_board()) recordings.emplace_back();
  fmt::print("{}", relay_lines(node.empty() ? "here" : node, recordings));
  return 0;
}

int recover_all(const fs::path& spool, const fs::path& store) {
  ::umask(0);
  const Recovered recovered = recover(spool, store, nullptr, Instant::max());
  for (const fs::path& path : recovered.published) fmt::print("{}\n", printable(path.native()));
  for (const std::string& failure : recovered.failures) say(failure);
  if (recovered.published.empty() && recovered.failures.empty()) {
    say(fmt::format("nothing of yours is left over in {} on this node", spool.native()));
  }
  return recovered.failures.empty() ? 0 : 1;
}

}  // namespace
}  // namespace jobwake

int main(int argc, char** argv) {
  using namespace jobwake;
  reserve_standard_descriptors();
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words[0] == "release") return release(words[1]);
    if (words.size() >= 3 && words[0] == "attach")
      attach(words[1], words[2], {words.begin() + 3, words.end()});
    if (words.size() == 2 && words[0] == "look") return look(words[1]);
    if (words.size() == 3 && words[0] == "recover") return recover_all(words[1], words[2]);
    fail("jobwake-node is started by the jobwake command, not by hand");
  } catch (const std::exception& error) {
    say(error.what());
    return 1;
  }
}
