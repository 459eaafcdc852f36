// Each verdict on a made-up step, and another on its near twin.

#include <sys/wait.h>

#include <array>
#include <csignal>

#include "analyzer/diagnose/diagnose.hpp"
#include "lib/recording/writer.hpp"
#include "lib/slurm/job_state.hpp"
#include "lib/slurm/log_time.hpp"
#include "lib/sys/clock.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

/// Two nodes with a rank each, recorded for 100 s. Both compute until a test says otherwise.
class MadeStep : public testing::Test {
 protected:
  static constexpr uint64_t second_us = 1'000'000;
  static constexpr uint64_t end_us = 100 * second_us;
  static constexpr uint32_t in_main = first_path;
  static constexpr uint32_t in_barrier = first_path + 1;
  static constexpr uint32_t on_lock = first_path + 2;

  void stands(uint32_t rank, uint32_t path, uint64_t length_us) {
    const ThreadState state = path == on_lock ? ThreadState::blocked : ThreadState::running;
    nodes_[rank].threads[0].standings = {{path, state, "", end_us - length_us, end_us}};
  }
  void exits(uint32_t rank, int code) { ends(rank, W_EXITCODE(code, 0), end_us); }
  void is_killed(uint32_t rank, int signal, uint64_t time_us = end_us) { ends(rank, signal, time_us); }
  void all_are_killed(int signal) {
    is_killed(0, signal);
    is_killed(1, signal);
  }

  Diagnosis diagnosis(bool over = true) const {
    Evidence evidence{.over = over};
    for (const Recording& node : nodes_)
      evidence.run.files.push_back(fresh_node_recording(encode_snapshot(node), node.step->node, 0));
    return diagnose(evidence, {60s, false});
  }
  Verdict verdict() const { return diagnosis().verdict; }
  Verdict verdict_so_far() const { return diagnosis(false).verdict; }

  std::array<Recording, 2> nodes_{node_of(0), node_of(1)};

 private:
  void ends(uint32_t rank, int status, uint64_t time_us) {
    nodes_[rank].exits = {{rank, static_cast<uint32_t>(status), time_us}};
  }

  static Recording node_of(uint32_t rank) {
    constexpr uint32_t program = first_file_module;
    Recording node;
    node.step = Step{.job = "1",
                     .job_id = 1,
                     .id = "0",
                     .node = "n" + std::to_string(rank),
                     .node_list = "n[0-1]",
                     .node_count = 2,
                     .task_count = 2};
    node.progress = Progress{.recorded_until_us = end_us};
    node.tasks = {{.id = rank}};
    node.processes = {{.id = 1, .task = rank, .rank = rank}};
    node.threads = {{.id = 1, .process = 1, .tid = 1, .main = true, .times = {.running_us = end_us}}};
    node.threads[0].standings = {{.path = in_main, .since_us = end_us, .until_us = end_us}};
    node.modules = {{program, "/home/app"}};
    node.symbols = {{wait_module, 0, "futex"}, {program, 16, "main"}, {program, 32, "MPI_Barrier"}};
    node.sites.add(unknown_module, 0, 0);
    node.paths.add(complete_root, unknown_site);
    node.paths.add(incomplete_root, unknown_site);
    node.paths.add(complete_root, node.sites.add(program, 16, 0));
    node.paths.add(in_main, node.sites.add(program, 32, 0));
    node.paths.add(in_main, node.sites.add(wait_module, 0, 0));
    return node;
  }
};

TEST_F(MadeStep, IsCompletedUnlessARankExitsWithAnError) {
  exits(0, 0);
  exits(1, 0);
  EXPECT_EQ(verdict(), Verdict::completed);
  exits(1, 3);
  EXPECT_EQ(verdict(), Verdict::failed);
  EXPECT_EQ(diagnosis().culprits.at(0).rank, 1);
}

TEST_F(MadeStep, KeepsItsHangIfAKilledRanksHelperThreadIsSeenAfterItsMainOneHasGone) {
  stands(0, in_barrier, 70 * second_us);
  stands(1, on_lock, 70 * second_us);
  all_are_killed(SIGKILL);
  std::vector<Thread>& threads = nodes_[1].threads;
  threads[0].ended = true;
  threads.push_back(threads[0]);
  threads[1].id = threads[1].tid = 2;
  threads[1].main = false;
  threads[0].times.running_us = threads[0].standings[0].until_us = end_us - second_us / 20;
  EXPECT_TRUE(diagnosis().hang);
  EXPECT_EQ(diagnosis().culprits.at(0).threads.at(0).tid, 1);
}

TEST_F(MadeStep, IsCancelledUnlessSlurmMayHaveAnsweredTheKillOfOneRankAndKeepsItsHangEitherWay) {
  stands(0, in_barrier, 70 * second_us);
  stands(1, on_lock, 70 * second_us);
  all_are_killed(SIGKILL);
  nodes_[1].exits[0].held_back = true;
  TaskExit& on_first_node = nodes_[0].exits[0];
  on_first_node.slurm_state = "CANCELLED";
  for (const bool follows : {false, true}) {
    on_first_node.time_us = end_us + (follows ? 2 * exit_head_start_us : exit_head_start_us / 4);
    EXPECT_EQ(verdict(), follows ? Verdict::failed : Verdict::cancelled);
    EXPECT_TRUE(diagnosis().hang);
    EXPECT_EQ(diagnosis().culprits.at(0).rank, 1);
  }
}

TEST_F(MadeStep, IsCancelledIfSlurmLoggedThatAsItsFirstRankDiedHoweverLateTheOthersDo) {
  const uint64_t first_death_us = end_us - 5 * second_us;
  is_killed(1, SIGKILL, first_death_us);
  nodes_[1].exits[0].held_back = true;
  is_killed(0, SIGKILL);
  TaskExit& on_first_node = nodes_[0].exits[0];
  on_first_node.slurm_state = "CANCELLED";
  const auto verdict_if_logged_at = [&](uint64_t time_us) {
    on_first_node.slurm_state_age_us = end_us - time_us;
    return verdict();
  };
  EXPECT_EQ(verdict_if_logged_at(first_death_us - second_us / 10), Verdict::cancelled);
  // In answer to that death, and for a signal that all had outlived.
  EXPECT_EQ(verdict_if_logged_at(first_death_us + exit_head_start_us), Verdict::failed);
  EXPECT_EQ(verdict_if_logged_at(first_death_us - 60 * second_us), Verdict::failed);
}

TEST(LogTime, IsReadOnlyWithItsMilliseconds) {
  const uint64_t unix_s = 1'790'000'000;
  const tm parts = local_parts(unix_s);
  std::array<char, 32> stamp{};
  ASSERT_GT(std::strftime(stamp.data(), stamp.size(), "[%Y-%m-%dT%H:%M:%S", &parts), 0);
  const std::string start = stamp.data();
  EXPECT_EQ(logged_unix_us(start + ".078] [7.0] error: *** STEP 7.0"), unix_s * 1'000'000 + 78'000);
  EXPECT_EQ(logged_unix_us(start + ".078+01:00] [7.0] error: *** STEP 7.0"), unix_s * 1'000'000 + 78'000);
  EXPECT_EQ(logged_unix_us(start + "] [7.0] error: *** STEP 7.0"), std::nullopt);
  EXPECT_EQ(logged_unix_us("[Sep 21 14:13:20] [7.0] error: *** STEP 7.0"), std::nullopt);
}

TEST_F(MadeStep, HasFailedUnlessItsScriptPassesOnACrash) {
  exits(0, 0);
  exits(1, 127);
  EXPECT_EQ(verdict(), Verdict::failed);
  exits(1, 128 + SIGSEGV);
  EXPECT_EQ(verdict(), Verdict::crash);
}

TEST_F(MadeStep, HasCrashedByAFaultButNotByAnotherSignal) {
  is_killed(0, SIGKILL);
  is_killed(1, SIGSEGV);
  EXPECT_EQ(verdict(), Verdict::crash);
  is_killed(1, SIGUSR1);
  EXPECT_EQ(verdict(), Verdict::failed);
}

TEST_F(MadeStep, IsAbortedByMpiAbortButNotByExit) {
  is_killed(0, SIGKILL);
  exits(1, 17);
  nodes_[1].failures = {{.process = 1,
                         .thread = 1,
                         .task = 1,
                         .rank = 1,
                         .time_us = end_us,
                         .kind = Failure::Kind::mpi_abort,
                         .code = 17,
                         .path = in_main,
                         .is_task = true}};
  EXPECT_EQ(verdict(), Verdict::abort);
  nodes_[1].failures[0].kind = Failure::Kind::exit;
  EXPECT_EQ(verdict(), Verdict::failed);
}

TEST_F(MadeStep, IsAbortedEvenIfMpiAbortReturns) {
  is_killed(0, SIGTERM);
  exits(1, 0);
  nodes_[1].failures = {{.process = 1,
                         .thread = 1,
                         .task = 1,
                         .rank = 1,
                         .time_us = end_us,
                         .kind = Failure::Kind::mpi_abort,
                         .code = 17,
                         .path = in_main,
                         .peers_depend = true,
                         .is_task = true}};
  EXPECT_EQ(verdict(), Verdict::abort);
  nodes_[1].failures[0].code = 0;
  EXPECT_EQ(verdict(), Verdict::cancelled);
}

TEST_F(MadeStep, IsOutOfMemoryOnlyIfTheKernelCountedAKill) {
  all_are_killed(SIGKILL);
  EXPECT_EQ(verdict(), Verdict::cancelled);
  nodes_[1].exits[0].oom_kills = 1;
  EXPECT_EQ(verdict(), Verdict::out_of_memory);
  EXPECT_THAT(diagnosis().next_step, HasSubstr("--mem"));
}

TEST_F(MadeStep, ThatIsOutOfMemoryHasTheKernelsFigureForItsKilledProcess) {
  constexpr uint64_t mib = 1 << 20;
  all_are_killed(SIGKILL);
  Recording& node = nodes_[1];
  node.exits[0].oom_kills = 1;
  node.timelines = {
      {.rank = 1, .bucket_us = 40 * second_us, .buckets = {{.rss_kib = 10 << 10}, {.rss_kib = 100 << 10}}}};
  const auto curve = [&] {
    std::vector<std::pair<uint64_t, uint64_t>> points;
    for (const MemoryPoint& point : diagnosis().memory)
      points.emplace_back(point.time_us / second_us, point.rss_bytes / mib);
    return points;
  };
  using testing::Pair;
  node.processes[0].peak_rss_bytes = 100 * mib;
  EXPECT_THAT(curve(), ElementsAre(Pair(40, 10), Pair(80, 100)));
  node.processes[0].peak_rss_bytes = 190 * mib;
  EXPECT_THAT(curve(), ElementsAre(Pair(40, 10), Pair(80, 100), Pair(100, 190)));
  node.exits[0].usage.peak_rss_bytes = 195 * mib;
  EXPECT_THAT(curve(), ElementsAre(Pair(40, 10), Pair(80, 100), Pair(100, 195)));
  // The task's peak is that of an earlier command.
  node.processes.push_back({.id = 2, .parent = 1, .task = 1, .rank = 1, .peak_rss_bytes = 195 * mib});
  EXPECT_THAT(curve(), ElementsAre(Pair(40, 10), Pair(80, 100), Pair(100, 190)));
}

TEST_F(MadeStep, IsOutOfTimeOnlyBySlurmsWord) {
  all_are_killed(SIGTERM);
  nodes_[0].slurm_state = "TIMEOUT";
  EXPECT_EQ(verdict(), Verdict::timeout);
  EXPECT_THAT(diagnosis().next_step, StartsWith("Ask for more time. To see"));
  nodes_[0].slurm_state = "CANCELLED";
  EXPECT_EQ(verdict(), Verdict::cancelled);
}

TEST_F(MadeStep, IsCancelledOnlyIfTheKillCameFirst) {
  is_killed(0, SIGTERM, end_us - 10 * second_us);
  is_killed(1, SIGSEGV);
  EXPECT_EQ(verdict(), Verdict::cancelled);
  is_killed(1, SIGSEGV, end_us - 20 * second_us);
  EXPECT_EQ(verdict(), Verdict::crash);
}

TEST_F(MadeStep, IsRunningWhileOneRankComputes) {
  stands(0, in_barrier, 90 * second_us);
  EXPECT_EQ(verdict_so_far(), Verdict::running);
  stands(1, on_lock, 90 * second_us);
  EXPECT_EQ(verdict_so_far(), Verdict::hang);
  EXPECT_EQ(diagnosis(false).culprits.at(0).rank, 1);
}

TEST_F(MadeStep, IsHungOnlyOnceAllHaveStoodForLongEnough) {
  stands(0, in_barrier, 90 * second_us);
  stands(1, on_lock, 4 * second_us);
  EXPECT_EQ(verdict_so_far(), Verdict::hang);
  EXPECT_TRUE(diagnosis(false).hang.value().suspected);
  stands(1, on_lock, 2 * second_us);
  EXPECT_EQ(verdict_so_far(), Verdict::running);
}

TEST_F(MadeStep, HasLostANodeThatRecordedNoEnd) {
  is_killed(0, SIGKILL);
  EXPECT_EQ(verdict(), Verdict::node_failure);
  EXPECT_EQ(diagnosis().silent_nodes, "n1");
  is_killed(1, SIGKILL);
  EXPECT_EQ(verdict(), Verdict::cancelled);
}

TEST_F(MadeStep, IsRequeuedOrPreemptedOnlyBySlurmsWord) {
  all_are_killed(SIGTERM);
  EXPECT_THAT(diagnosis().headline.at(0), HasSubstr("Slurm has not told which"));
  nodes_[0].slurm_state = "REQUEUED";
  EXPECT_EQ(verdict(), Verdict::requeued);
  nodes_[0].slurm_state = "PREEMPTED";
  EXPECT_EQ(verdict(), Verdict::preempted);
}

TEST_F(MadeStep, HasFailedByASigkillOnlyIfSlurmHadNotBegunToEndIt) {
  all_are_killed(SIGKILL);
  nodes_[0].exits[0].slurm_state = "RUNNING";
  EXPECT_EQ(verdict(), Verdict::failed);
  nodes_[0].exits[0].slurm_state = "CANCELLED";
  EXPECT_EQ(verdict(), Verdict::cancelled);
}

TEST_F(MadeStep, BlamesTheRankThatItsPeerHasLostThoughThatExitsLater) {
  exits(0, 1);
  exits(1, 1);
  for (const uint32_t rank : {0U, 1U}) {
    nodes_[rank].failures = {{.process = 1,
                              .thread = 1,
                              .task = rank,
                              .rank = rank,
                              .time_us = end_us - (2 - rank) * second_us,
                              .kind = Failure::Kind::exit,
                              .code = 1,
                              .path = in_main,
                              .is_task = true}};
  }
  EXPECT_EQ(diagnosis().culprits.at(0).rank, 0);
  nodes_[0].failures[0].role = FailureRole::lost_peer;
  EXPECT_EQ(diagnosis().culprits.at(0).rank, 1);
}

TEST(UnprofiledJob, HasTheVerdictOfItsStateAndKeepsSlurmsWord) {
  const std::tuple<const char*, const char*, Verdict, const char*> cases[] = {
      {"COMPLETED", "None", Verdict::completed, "COMPLETED"},
      {"SUSPENDED", "None", Verdict::running, "SUSPENDED"},
      {"COMPLETING", "None", Verdict::running, "COMPLETING"},
      {"COMPLETING", "TimeLimit", Verdict::timeout, "TIMEOUT"},
      {"FAILED", "TimeLimit", Verdict::failed, "FAILED"},
      {"BOOT_FAIL", "None", Verdict::node_failure, "BOOT_FAIL"},
      {"OUT_OF_MEMORY", "None", Verdict::out_of_memory, "OUT_OF_MEMORY"},
      {"CANCELLED by 1000", "None", Verdict::cancelled, "CANCELLED"},
      {"REVOKED", "None", Verdict::cancelled, "REVOKED"}};
  for (const auto& [state, reason, verdict, word] : cases) {
    const SlurmAccount account{.job = "1", .job_id = 1, .state = JobState::listed(state, reason)};
    const Diagnosis diagnosis = diagnose({.account = account, .over = true}, {60s});
    EXPECT_EQ(diagnosis.verdict, verdict) << state;
    EXPECT_THAT(diagnosis.headline.at(0), HasSubstr(std::string("Slurm has it as ") + word + "."));
  }
}

}  // namespace jobwake::test
