// The judgements of a nightly report, on made-up summaries.

#include <fmt/format.h>

#include <csignal>
#include <random>

#include "analyzer/nightly/guarded_workers.hpp"
#include "analyzer/nightly/night.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class MadeNight : public testing::Test {
 protected:
  static constexpr uint64_t hour_us = 3'600'000'000;

  MadeNight() { night_.span = {1000 * day_s, 1001 * day_s}; }

  JobSummary& job(uid_t user, std::vector<std::string> nodes = {"n1", "n2", "n3", "n4"},
                  uint64_t days_ago = 0, uint64_t hours = 1) {
    JobSummary made{{.owner = user,
                     .job = std::to_string(++count_),
                     .ended_unix_us = ((1000 - days_ago) * day_s + 43200) * 1'000'000}};
    made.application = "app";
    made.nodes = std::move(nodes);
    made.core_us = hours * hour_us;
    return (days_ago == 0 ? night_.jobs : night_.earlier_jobs).emplace_back(made);
  }

  static void fails(JobSummary& job, const std::string& signature, const std::string& node) {
    job.verdict = Verdict::crash;
    job.failure = {Verdict::crash, signature, node, node == job.nodes.front()};
  }

  std::vector<std::string> suspects() {
    analyze_night(night_, 7);
    std::vector<std::string> nodes;
    nodes.reserve(night_.suspects.size());
    for (const SuspectNode& each : night_.suspects) nodes.push_back(each.node);
    return nodes;
  }

  Night night_;
  int count_ = 0;
};

TEST_F(MadeNight, SuspectsANodeThatFailsTwoUsersThoughOnDifferentDays) {
  fails(job(1), "a", "n3");
  fails(job(2, {"n2", "n3"}, 2), "b", "n3");
  job(3);
  ASSERT_THAT(suspects(), ElementsAre("n3"));
  EXPECT_EQ(night_.concerns.at(0).summary,
            "Node n3 is suspect: it was the odd one out in 2 of its 3 jobs, for 2 users.");
  EXPECT_EQ(night_.concerns.size(), 1) << "the failure is not also its user's";
}

TEST_F(MadeNight, BlamesNoNodeForOneUsersManyFailuresOrForABugThatFailsEverywhere) {
  for (int i = 0; i < 50; ++i) fails(job(1), "a", "n3");
  for (const char* node : {"n2", "n3", "n4"}) {
    fails(job(2), "b", node);
    fails(job(3), "b", node);
  }
  EXPECT_THAT(suspects(), IsEmpty());
}

TEST_F(MadeNight, BlamesNoNodeForAProgramThatFailsInOnePlaceForTwoUsers) {
  for (const uid_t user : {1, 2}) {
    JobSummary& failed = job(user);
    fails(failed, "SIGSEGV in read_mesh", "n2");
    failed.failure->has_place = true;
  }
  job(3);
  EXPECT_THAT(suspects(), IsEmpty());
}

TEST_F(MadeNight, BlamesNoNodeForFailuresThatTheirProgramsExplain) {
  for (const uid_t user : {1, 2}) {
    JobSummary& failed = job(user);
    fails(failed, std::to_string(user), "n2");
    failed.failure->cause_kind = "missing_file";
  }
  job(3);
  EXPECT_THAT(suspects(), IsEmpty());
}

TEST_F(MadeNight, BlamesNoNodeForHavingRankZeroOrForBeingWhereSmallJobsGo) {
  for (uid_t user = 1; user < 5; ++user) {
    fails(job(user), "a", "n1");
    fails(job(user, {"n2"}), "b", "n2");
  }
  EXPECT_THAT(suspects(), IsEmpty());
}

TEST_F(MadeNight, SuspectsANodeOnWhichSmallJobsFailThatEndWellElsewhere) {
  for (uid_t user = 1; user < 4; ++user) {
    job(user, {"n1"});
    fails(job(user, {"n2"}), "a", "n2");
  }
  EXPECT_THAT(suspects(), ElementsAre("n2"));
}

TEST_F(MadeNight, TellsABadNodeFromTheUnluckyOnesOfALargeCluster) {
  std::mt19937 random(1);
  for (int i = 0; i < 10'000; ++i) {
    const auto first = static_cast<int>(random() % 1000);
    JobSummary& made = job(random() % 300, {fmt::format("a{}", first), fmt::format("b{}", first)});
    if (random() % 20 == 0 || (first == 7 && i % 3 != 0)) fails(made, std::to_string(i), made.nodes[1]);
  }
  EXPECT_THAT(suspects(), ElementsAre("b7"));
}

TEST_F(MadeNight, PutsWhatIsNewOrWorseFirstAndRanksItByLoss) {
  const auto wastes = [&](uid_t user, uint64_t days_ago, uint64_t hours) {
    job(user, {"n1"}, days_ago, hours).findings.push_back({"unused_cpus", "", "", "", hours * hour_us});
  };
  wastes(1, 0, 1000);
  wastes(1, 1, 900);
  wastes(1, 5, 800);
  wastes(2, 0, 40);
  wastes(2, 3, 10);
  wastes(3, 0, 5);
  fails(job(4, {"n1"}, 0, 70), "a", "n1");
  fails(job(4, {"n1"}, 1, 70), "another", "n1");
  analyze_night(night_, 7);
  std::vector<std::tuple<double, double, Concern::Trend>> found;
  found.reserve(night_.concerns.size());
  for (const Concern& each : night_.concerns)
    found.emplace_back(each.lost_hours, each.usual_hours, each.trend);
  using enum Concern::Trend;
  using testing::FieldsAre;
  EXPECT_THAT(found, ElementsAre(FieldsAre(70, 0, is_new), FieldsAre(40, 10, worse), FieldsAre(5, 0, is_new),
                                 FieldsAre(1000, 850, as_before)));
  EXPECT_EQ(night_.days.size(), 6);
}

TEST(Span, IsALocalDayAlsoWhenTheClocksChange) {
  ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  ::tzset();
  const Span day = choose_span(" 2026-3-29 ", "", "", 0);
  EXPECT_EQ(day.until - day.since, 23 * 3600);
  EXPECT_EQ(span_text(day), "2026-03-29");
  EXPECT_EQ(choose_span("", "", "", day.until + 1800).since, day.since);
  for (const char* same :
       {"2026-03-28T23:00Z", "2026-03-29t00:00:00+01:00", "@1774738800", "2026-03-29 0:00"})
    EXPECT_EQ(choose_span("", same, "2026-04-01", 0).since, day.since) << same;
}

TEST(GuardedWork, LosesOnlyThePiecesThatCrashSwellOrNeverEnd) {
  const Scratch done;
  std::map<size_t, int> deaths;
  const auto perform = [&](size_t piece) {
    if (piece == 1) ::raise(SIGSEGV);
    for (volatile bool spins = piece == 2; spins;) continue;
    if (piece == 3 &&
        ::mmap(nullptr, size_t{2} << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
      ::raise(SIGABRT);
    write_text(done / std::to_string(piece), "");
  };
  run_guarded(
      {6, perform, [&](size_t piece, int signal) { deaths[piece] = signal; }, {}, uint64_t{1} << 30, 1s}, 2);
  using testing::Pair;
  EXPECT_THAT(deaths, ElementsAre(Pair(1, SIGSEGV), Pair(2, SIGPROF), Pair(3, SIGABRT)));
  EXPECT_THAT(list_directory(done.path()), testing::UnorderedElementsAre("0", "4", "5"));
  EXPECT_EQ(failure_of([] {
              run_guarded({2, [](size_t) { throw std::runtime_error("no room"); }}, 1);
            }),
            "no room");
}

}  // namespace jobwake::test
