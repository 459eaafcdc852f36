// synthesize_job RECORDING STORE JOB NODES RANKS_PER_NODE
// Writes a large synthetic job with the real writer. Each rank is a copy of the recording's first, with its
// times varied and a tenth of its paths left out; on each node, a third of the paths end at another address.

#include <fmt/format.h>

#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "perturb.hpp"

namespace {

using namespace jobwake;

/// The rank takes its place in each communicator that had all ranks, and its peers are as far from it as
/// before.
void move_to_rank(MpiProcess& process, uint32_t rank, uint32_t rank_count) {
  const MpiCommunicator world = process.communicators.front();
  const auto move = [&](std::optional<uint32_t>& peer) {
    if (peer) peer = (*peer + rank + rank_count - world.rank) % rank_count;
  };
  std::erase_if(process.communicators, [&](const MpiCommunicator& each) { return each.size != world.size; });
  for (MpiCommunicator& communicator : process.communicators) {
    communicator.rank = rank;
    communicator.size = rank_count;
    for (MessageFlow& flow : communicator.flows) move(flow.peer);
  }
  if (process.blocked) {
    for (Awaited& awaited : process.blocked->awaited) move(awaited.peer);
  }
}

/// The last rank gives its last collective call another root.
void spoil_last_call(MpiProcess& process) {
  CollectiveHistory& history = process.communicators.front().history;
  if (!process.blocked || history.recent.empty()) return;
  ++history.recent.back().root;
  history.roots.add(Moments::of(history.count));
}

void add_rank(Recording& node, const Recording& real, uint32_t rank) {
  const auto copy = [](auto& into, const auto& from, const auto& change) {
    for (auto record : from) into.push_back((change(record), std::move(record)));
  };
  const auto ids = static_cast<uint32_t>(node.threads.size());
  node.tasks.push_back({rank, 1000 + rank, {rank % 128}});
  node.exits.push_back(real.exits.at(0));
  node.exits.back().task = rank;
  copy(node.processes, real.processes, [&](Process& each) {
    each.id += ids;
    each.task = each.rank = rank;
  });
  copy(node.threads, real.threads, [&](Thread& each) {
    each.id += ids;
    each.process += ids;
  });
  copy(node.weights, real.weights, [&](ThreadWeights& each) {
    each = {each.thread + ids, varied(each.samples), varied(each.blocked_us)};
  });
  copy(node.mpi_processes, real.mpi_processes, [&](MpiProcess& each) {
    each.process += ids;
    move_to_rank(each, rank, node.step->task_count);
    if (rank + 1 == node.step->task_count) spoil_last_call(each);
  });
  copy(node.sightings, real.sightings, [&](Sighting& each) {
    each.thread += ids;
    each.seen_us += random_numbers() % 10000;
  });
  copy(node.timelines, real.timelines, [&](Timeline& each) {
    each.rank = rank;
    for (TimelineBucket& bucket : each.buckets) {
      for (uint64_t& time_ms : bucket.activity_ms) time_ms = time_ms * (80 + random_numbers() % 40) / 100;
    }
  });
}

void synthesize(const Recording& real, const fs::path& store, uint32_t job, uint32_t nodes,
                uint32_t ranks_per_node) {
  for (uint32_t index = 0; index < nodes; ++index) {
    Recording node = real;
    move_some_leaves(node);
    node.tasks = {};
    node.exits = {};
    node.processes = {};
    node.threads = {};
    node.weights = {};
    node.mpi_processes = {};
    node.sightings = {};
    node.timelines = {};
    Step& step = *node.step;
    step.job = std::to_string(step.job_id = job);
    step.job_name = "synthetic";
    step.node = fmt::format("n{}", step.node_index = index);
    step.node_list = fmt::format("n[0-{}]", nodes - 1);
    step.node_count = nodes;
    step.task_count = nodes * ranks_per_node;
    for (uint32_t rank = 0; rank < ranks_per_node; ++rank)
      add_rank(node, real, index * ranks_per_node + rank);
    put_in_store(store, step, encode_snapshot(node));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6)
    throw std::invalid_argument("usage: synthesize_job RECORDING STORE JOB NODES RANKS_PER_NODE");
  synthesize(read_recording(open_regular(argv[1]), argv[1]).recording, argv[2], std::stoi(argv[3]),
             std::stoi(argv[4]), std::stoi(argv[5]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
