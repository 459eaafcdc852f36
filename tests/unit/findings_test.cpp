// The findings of made-up profiles, for sizes and cases that no small real job has.

#include "analyzer/report/findings/findings.hpp"

#include <random>

#include "tests/support/shell.hpp"

namespace jobwake::test {

/// Ranks that run for 100 sampling periods and have no call paths; `work` gives the periods outside MPI.
static Profile pathless_profile(uint32_t rank_count, const std::function<uint64_t(uint32_t)>& work) {
  constexpr uint64_t period_us = 100'000;
  Profile profile{.nodes = {CallNode()}, .coverage{.samples = 100 * rank_count, .hz = 10}};
  profile.nodes[root_node].total_us.total = 100 * period_us * rank_count;
  for (uint32_t number = 0; number < rank_count; ++number) {
    RankProfile rank{.job = "1",
                     .step = "0",
                     .rank = number,
                     .node = "n" + std::to_string(number / 2),
                     .wall_us = 100 * period_us};
    const uint64_t work_us = work(number) * period_us;
    rank.activity_us[static_cast<size_t>(Activity::unsampled)] = work_us;
    rank.activity_us[static_cast<size_t>(Activity::mpi)] = rank.wall_us - work_us;
    profile.ranks.push_back(rank);
  }
  return profile;
}

TEST(MadeUpProfile, OfManyEvenRanksHasNoImbalanceFromSamplingNoise) {
  std::mt19937 random(7);
  std::binomial_distribution<uint64_t> samples(100, 0.75);
  const Profile profile = pathless_profile(10'000, [&](uint32_t /*rank*/) { return samples(random); });
  EXPECT_THAT(find_findings(profile, {}), IsEmpty());
}

TEST(MadeUpProfile, HasItsImbalanceOrSlowNodeEvenWithoutAPlace) {
  for (const auto& [late_ranks, id] : {std::pair{1U, "load_imbalance"}, {2U, "slow_node"}}) {
    const auto work = [late = late_ranks](uint32_t rank) { return rank < late ? 100 : 50; };
    const std::vector<Finding> findings = find_findings(pathless_profile(8, work), {});
    ASSERT_EQ(findings.size(), 1);
    EXPECT_EQ(findings[0].id, id);
    EXPECT_EQ(findings[0].location, no_location);
    EXPECT_NEAR(findings[0].stake_us, late_ranks == 1 ? 35e6 : 30e6, 1);
  }
}

}  // namespace jobwake::test
