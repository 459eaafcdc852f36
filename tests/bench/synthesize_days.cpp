// synthesize_days STORE JOBS DAYS JOB_DIRECTORY...
// Writes synthetic jobs over the last so many days in UTC, with the real writer. Each is a perturbed copy of
// one of the real jobs, on other nodes and under another program name; one that completed is also stretched
// to up to two hours. Root gives them to many users.

#include <fmt/format.h>

#include <span>

#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/ranges.hpp"
#include "perturb.hpp"

namespace {

using namespace jobwake;
using Job = std::vector<Recording>;

constexpr uint64_t day_us = 86'400'000'000;

void stretch(Recording& node, uint64_t factor) {
  node.progress->recorded_until_us *= factor;
  for (TaskExit& exit : node.exits) exit.time_us *= factor;
  for (Thread& thread : node.threads) {
    ThreadTimes& times = thread.times;
    for (uint64_t* time_us : {&thread.started_us, &times.running_us, &times.waiting_us, &times.blocked_us})
      *time_us *= factor;
  }
  for (ThreadWeights& weights : node.weights) {
    for (PathAmounts* each : {&weights.samples, &weights.blocked_us}) {
      for (uint64_t& amount : each->amounts) amount *= factor;
      *each = varied(*each);
    }
  }
}

void write_copy(Job job, const fs::path& store, uint32_t id, uint32_t user, uint64_t start_us) {
  const bool completed = std::all_of(job.begin(), job.end(),
                                     [](const Recording& node) { return node.exits.at(0).wait_status == 0; });
  const uint64_t factor =
      completed ? 1 + random_numbers() % (7'200'000'000 / job.front().progress->recorded_until_us) : 1;
  const auto first_node = static_cast<uint32_t>(1000 + random_numbers() % 500);
  std::vector<std::string> nodes;
  nodes.reserve(job.front().step->node_count);
  for (uint32_t index = 0; index < job.front().step->node_count; ++index)
    nodes.push_back(fmt::format("c{}", first_node + index));
  const uint64_t real_start_us = job.front().step->started_unix_us;
  for (Recording& node : job) {
    move_some_leaves(node);
    if (completed) stretch(node, factor);
    Step& step = *node.step;
    step.job = std::to_string(step.job_id = id);
    step.cluster = step.job_name = "synthetic";
    step.account = fmt::format("group{}", user % 9);
    step.partition = user % 4 == 0 ? "long" : "main";
    step.node = nodes.at(step.node_index);
    step.node_list = format_node_list(nodes);
    step.environment.clear();
    step.started_unix_us += start_us - real_start_us;
    for (Process& process : node.processes) process.program += fmt::format("-{}", user % 20);
    const fs::path file = put_in_store(store, step, encode_snapshot(node));
    const std::chrono::sys_time<std::chrono::microseconds> end(
        std::chrono::microseconds(step.started_unix_us + node.progress->recorded_until_us));
    fs::last_write_time(file.parent_path(), std::chrono::file_clock::from_sys(end));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 5) throw std::invalid_argument("usage: synthesize_days STORE JOBS DAYS JOB_DIRECTORY...");
  std::vector<Job> real;
  for (const char* directory : std::span(argv + 4, argv + argc)) {
    real.emplace_back();
    for (const fs::path file : fs::directory_iterator(directory))
      real.back().push_back(read_recording(open_regular(file), file).recording);
  }
  ::umask(0);
  const uint64_t today_us = unix_now_us() / day_us * day_us;
  for (uint32_t id = 1; id <= std::stoul(argv[2]); ++id) {
    const auto user = static_cast<uint32_t>(std::min(random_numbers() % 200, random_numbers() % 200));
    if (::getuid() == 0 && (::seteuid(0) != 0 || ::seteuid(20000 + user) != 0))
      throw std::runtime_error("cannot act as another user");
    const uint64_t start_us =
        today_us - (1 + id % std::stoul(argv[3])) * day_us + random_numbers() % 79'000 * 1'000'000;
    write_copy(real[(user + random_numbers() % 2) % real.size()], argv[1], id, user, start_us);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
