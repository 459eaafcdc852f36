// Makes up the profile of a step whose ranks all run for 100 s.
#pragma once

#include <string>

#include "analyzer/account/profile.hpp"

namespace jobwake::test {

class MadeProfile {
 public:
  static constexpr uint64_t second_us = 1'000'000;
  static constexpr uint64_t wall_s = 100;

  /// Each node has two ranks.
  explicit MadeProfile(uint32_t rank_count) {
    profile.job = {.job = "1", .job_id = 1, .elapsed_us = wall_s * second_us};
    profile.nodes = {CallNode()};
    profile.spots = {Spot()};
    profile.coverage = {.samples = 10'000, .hz = 100};
    for (uint32_t rank = 0; rank < rank_count; ++rank) {
      profile.ranks.push_back({.job = "1",
                               .step = "0",
                               .rank = rank,
                               .node = "n" + std::to_string(rank / 2),
                               .wall_us = wall_s * second_us});
    }
    main = add_call(root_node, "main", Activity::compute);
    solve = add_call(main, "solve", Activity::compute);
    reduce = add_call(main, "MPI_Allreduce", Activity::mpi);
    write = add_call(main, "fwrite", Activity::io);
    barrier = add_call(main, "GOMP_parallel", Activity::openmp_wait);
    region = add_call(barrier, "main._omp_fn.0", Activity::compute);
    no_cpu = add_call(root_node, "[waiting for a CPU]", Activity::cpu_wait);
  }

  void spend(uint32_t rank, uint32_t node, uint64_t seconds) {
    const uint64_t time_us = seconds * second_us;
    const Activity activity = profile.nodes[node].activity;
    RankProfile& times = profile.ranks[rank];
    times.activity_us[static_cast<size_t>(activity)] += time_us;
    times.heaviest_nodes.push_back({node, time_us});
    profile.nodes[root_node].total_us.total += time_us;
    if (activity == Activity::cpu_wait) {
      times.times.waiting_us += time_us;
    } else {
      times.times.running_us += time_us;
      profile.cpu_us += time_us;
    }
  }

  /// The ranks from `first_rank` on spend so long there, and each spends the rest of its time in `solve`.
  Profile with(uint32_t node, uint64_t seconds, uint32_t first_rank = 0) {
    for (uint32_t rank = 0; rank < profile.ranks.size(); ++rank) {
      if (rank >= first_rank) spend(rank, node, seconds);
      spend(rank, solve, wall_s - profile.ranks[rank].time_us() / second_us);
    }
    return profile;
  }

  StepCosts& costs() { return profile.costs["1.0"]; }

  Profile profile;
  // The nodes of its call tree.
  uint32_t main = 0;
  uint32_t solve = 0;
  uint32_t reduce = 0;
  uint32_t write = 0;
  uint32_t barrier = 0;  ///< Where OpenMP's threads wait.
  uint32_t region = 0;
  uint32_t no_cpu = 0;

  /// Its spot has the same number as its node.
  uint32_t add_call(uint32_t parent, const std::string& name, Activity activity) {
    const auto location = static_cast<uint32_t>(profile.names.locations.size());
    profile.names.functions.push_back(compiled_function(name, name, "/home/app"));
    profile.names.locations.push_back({.function = location});
    const auto id = static_cast<uint32_t>(profile.nodes.size());
    profile.nodes.push_back({parent, profile.nodes[parent].location, location, activity});
    profile.nodes[parent].children.push_back(id);
    profile.spots.push_back({id, location});
    return id;
  }
};

}  // namespace jobwake::test
