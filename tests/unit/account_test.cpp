// The account of core time, on made-up profiles.

#include <random>

#include "analyzer/account/core_account.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "tests/support/made_profile.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

constexpr uint64_t core_second = MadeProfile::second_us;

void allocate(Profile& profile, uint64_t cpus) {
  profile.allocation.cpus = cpus;
  profile.allocation.core_us = cpus * profile.job.elapsed_us;
}

Profile random_profile(std::mt19937& random) {
  const auto below = [&](uint64_t limit) { return random() % limit; };
  const auto rank_count = static_cast<uint32_t>(1 + below(8));
  MadeProfile made(rank_count);
  for (uint32_t rank = 0; rank < rank_count; ++rank) {
    for (const uint32_t node : {made.solve, made.reduce, made.write, made.barrier, made.no_cpu})
      made.spend(rank, node, below(3) == 0 ? 0 : below(200));
    made.profile.ranks[rank].cpus = {static_cast<uint32_t>(below(2))};
    made.profile.ranks[rank].node_cpus = 4;
  }
  Profile& profile = made.profile;
  allocate(profile, 1 + below(40));
  Allocation& given = profile.allocation;
  given.unused_cpus = below(given.cpus);
  given.threads_per_core = 1 + below(2);
  if (below(4) == 0) given.unseen_core_us = below(given.core_us);
  if (below(4) == 0) given.paused_core_us = below(given.core_us);
  if (below(4) == 0) profile.demise.hung_us = below(2 * profile.job.elapsed_us);
  return profile;
}

}  // namespace

TEST(CoreAccount, AddsUpToTheAllocationAndHoldsAllStakes) {
  std::mt19937 random(17);
  size_t with_several_findings = 0;
  for (int round = 0; round < 3000; ++round) {
    const Profile profile = random_profile(random);
    const CoreAccount account = account_of(profile);
    ASSERT_EQ(account.total(), profile.allocation.core_us) << round;
    for (const CorePart part : core_parts) ASSERT_LE(account[part], profile.allocation.core_us) << round;

    const std::vector<Finding> findings = find_findings(profile, {});
    double stakes_us = 0;
    for (const Finding& finding : findings) stakes_us += finding.stake_us;
    const uint64_t lost_us = account.total() - account[CorePart::work] - account[CorePart::paused] -
                             account[CorePart::hung] - account[CorePart::unknown];
    ASSERT_LE(stakes_us, static_cast<double>(lost_us)) << round;
    with_several_findings += findings.size() > 1 ? 1 : 0;
  }
  EXPECT_GT(with_several_findings, 300);
}

TEST(CoreAccount, TellsWaitingFromCommunicationAndUnusedCpus) {
  MadeProfile made(4);
  made.spend(0, made.reduce, 5);
  made.spend(0, made.write, 10);
  Profile profile = made.with(made.reduce, 45, 1);
  allocate(profile, 5);
  const CoreAccount account = account_of(profile);
  EXPECT_EQ(account[CorePart::work], (85 + 3 * 55) * core_second);
  EXPECT_EQ(account[CorePart::communication], 20 * core_second);
  EXPECT_EQ(account[CorePart::waiting], 120 * core_second);
  EXPECT_EQ(account[CorePart::io], 10 * core_second);
  EXPECT_EQ(account[CorePart::idle], 100 * core_second);
  EXPECT_EQ(account.efficiency(), 0.5);
}

TEST(CoreAccount, HasNoWorkInTheWaitForACpu) {
  MadeProfile made(4);
  Profile profile = made.with(made.no_cpu, 75);
  allocate(profile, 4);
  EXPECT_EQ(account_of(profile)[CorePart::cpu_wait], 300 * core_second);
  EXPECT_EQ(account_of(profile).efficiency(), 0.25);
}

TEST(CoreAccount, OfAJobThatDiedGivesNoAdviceOnItsWaits) {
  MadeProfile made(4);
  Profile profile = made.with(made.reduce, 50, 1);
  allocate(profile, 4);
  EXPECT_EQ(find_findings(profile, {}).at(0).id, "load_imbalance");
  profile.demise.has_died = true;
  EXPECT_THAT(find_findings(profile, {}), IsEmpty());
}

}  // namespace jobwake::test
