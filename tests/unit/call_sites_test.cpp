// The division of the time in MPI, and the findings that go by it, on made-up logs of four ranks.

#include "analyzer/account/core_account.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "tests/support/made_profile.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

struct Steps {
  uint64_t count = 1000;
  uint64_t bytes = 4;
  uint64_t late_call_us = 10;    ///< A quarter of each rank's calls take only so long.
  uint64_t extra_work_s = 30;    ///< By the rank's own clock.
  uint64_t sampled_extra_s = 0;  ///< By its samples, in `solve`.
};

/// Each rank is in MPI_Allreduce for 40 of its 100 s.
Profile profile_of(const Steps& steps) {
  constexpr uint32_t allreduce = 6;
  static_assert(std::string_view(mpi_functions[allreduce].name) == "Allreduce");
  MadeProfile made(4);
  Profile profile = made.with(made.reduce, 40);
  CallSiteLedger ledger;
  const PlaceOfPath same = [](uint32_t path) { return path; };
  for (uint32_t rank = 0; rank < 4; ++rank) {
    MpiProcess process{.extra_work_us = steps.extra_work_s * MadeProfile::second_us / 4};
    process.sites.push_back({allreduce, 0, 0, steps.count, steps.count * steps.bytes, 40'000'000'000,
                             steps.count / 4, steps.count / 4 * steps.late_call_us * 1000});
    process.more_when_late_us.add(made.solve, steps.sampled_extra_s * MadeProfile::second_us / 4);
    ledger.add(process, "1.0", rank, same, same);
  }
  profile.mpi = ledger.take();
  return profile;
}

std::string findings_of(const Steps& steps) {
  std::string text;
  for (const Finding& finding : find_findings(profile_of(steps), {}))
    text.append(finding.id).append(" ").append(finding.cause);
  return text;
}

}  // namespace

TEST(TimeInMpi, IsWaitingWhereRanksAreLateInTurn) {
  const Steps turns{.extra_work_s = 40, .sampled_extra_s = 40};
  const Profile profile = profile_of(turns);
  EXPECT_NEAR(profile.mpi.call_sites.at(0).wait_us, 160e6, 0.1e6);
  EXPECT_NEAR(account_of(profile)[CorePart::waiting], 160e6, 0.1e6);
  EXPECT_EQ(findings_of(turns), "load_imbalance moving");
  EXPECT_THAT(find_findings(profile, {}).at(0).summary, HasSubstr("take turns at being late, in solve"));
}

TEST(TimeInMpi, BlamesNoCodeForRanksThatWereLateWithoutDoingMore) {
  EXPECT_EQ(findings_of({.extra_work_s = 40}), "");
}

TEST(TimeInMpi, IsCommunicationIfNoWorkExplainsItOrTheLateRankTakesAsLong) {
  EXPECT_EQ(findings_of({.count = 1'000'000, .late_call_us = 5, .extra_work_s = 0}),
            "communication_bound small_messages");
  EXPECT_EQ(findings_of({.bytes = 50 << 20, .late_call_us = 39'000, .sampled_extra_s = 30}),
            "communication_bound large_messages");
  EXPECT_EQ(findings_of({.late_call_us = 40'000, .extra_work_s = 0}), "communication_bound ")
      << "small, but not many";
}

TEST(TimeInMpi, IsWaitingWhereASmallCollectiveCallIsFarSlowerThanItCanBe) {
  const Steps rare_turns{.count = 10'000, .extra_work_s = 0};
  EXPECT_NEAR(account_of(profile_of(rare_turns))[CorePart::waiting], 160e6, 1e6);
  EXPECT_EQ(findings_of(rare_turns), "");
  const auto wait_us = [](const Steps& steps) { return profile_of(steps).mpi.call_sites.at(0).wait_us; };
  EXPECT_EQ(wait_us({.count = 10'000, .bytes = 1 << 20, .extra_work_s = 0}), 0) << "large";
  EXPECT_EQ(wait_us({.count = 10'000, .late_call_us = 100, .extra_work_s = 0}), 0) << "never quick";
  EXPECT_EQ(wait_us({.count = 100'000, .late_call_us = 1, .extra_work_s = 0}), 0) << "under a millisecond";
}

TEST(ParallelEfficiency, IsThatOfThePopProject) {
  MadeProfile made(4);
  made.spend(0, made.reduce, 20);
  const ParallelEfficiency found =
      parallel_efficiency_of(made.with(made.reduce, 60, 1)).value_or(ParallelEfficiency());
  EXPECT_DOUBLE_EQ(found.load_balance, 50.0 / 80);
  EXPECT_DOUBLE_EQ(found.communication, 0.8);
}

}  // namespace jobwake::test
