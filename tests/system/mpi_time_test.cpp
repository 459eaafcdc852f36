// The time in MPI: how much of it waits for a late rank, what made that rank late, and what is moved.

#include <fmt/format.h>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class MpiTime : public Cluster {
 protected:
  /// One rank for each of the two CPUs that a small machine has.
  std::string habit(const std::string& name) const {
    return output(
        fmt::format("srun -N1 -n2 --mpi=pmix --profile-calls {} {}", program("mpi_habits_openmpi"), name));
  }
  static std::vector<std::string> kinds_of(const Json& report) {
    std::vector<std::string> kinds;
    for (const Json& finding : report["findings"])
      kinds.push_back(finding["id"].get<std::string>() +
                      (finding["cause"].is_null() ? "" : " " + finding["cause"].get<std::string>()));
    return kinds;
  }
  MpiTime() { write_settings("[findings]\ncpu_wait_percent = 100"); }
};

TEST_F(MpiTime, OfRanksThatAreLateInTurnIsBlamedOnTheirExtraWork) {
  double own_seconds = 0;
  for (const std::string& line : lines_of(habit("in_turn"))) own_seconds += std::stod(line);
  const Json all = report();
  ASSERT_THAT(kinds_of(all), ElementsAre("load_imbalance moving"));
  EXPECT_THAT(all["findings"][0]["summary"].get<std::string>(),
              HasSubstr("late, in extra_work (mpi_habits.c:"));
  const Json site = all["mpi_calls"][0];
  EXPECT_EQ(site["place"]["line"], line_of("mpi_habits.c", "/* in_turn */"));
  EXPECT_EQ(site["count"], 120);
  EXPECT_NEAR(site["seconds"], own_seconds, 0.02 * own_seconds);
  EXPECT_GT(site["wait_seconds"], 0.9 * own_seconds);
  EXPECT_GT(all["account"]["waiting"], all["account"]["communication"]);
  EXPECT_GT(all["efficiency"]["load_balance"], 0.9);
  const double own_work_seconds = 60 * 0.02 + 30 * 0.04;
  EXPECT_NEAR(all["efficiency"]["communication"],
              own_work_seconds / all["job"]["elapsed_seconds"].get<double>(), 0.1);
}

TEST_F(MpiTime, OfRanksWithEqualButVaryingWorkIsNoImbalance) {
  habit("all_at_once");
  EXPECT_THAT(kinds_of(report()), IsEmpty());
}

TEST_F(MpiTime, OfCommunicationSaysHowLargeTheMessagesAre) {
  habit("small_messages");
  EXPECT_THAT(kinds_of(report()), ElementsAre("communication_bound small_messages"));
  const uint64_t bytes_for_many_calls = report()["cost"]["recording_bytes"];
  EXPECT_LT(bytes_for_many_calls, 30'000);
  habit("large_messages");
  EXPECT_THAT(kinds_of(report()), ElementsAre("communication_bound large_messages"));
}

}  // namespace jobwake::test
