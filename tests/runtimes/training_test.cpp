// Real PyTorch on gloo, on two nodes. CI judges recordings of the same jobs.

#include "tests/support/mishap.hpp"

namespace jobwake::test {
namespace {

int line_at(const std::string& marker) {
  const std::string text = read_text(program_source("training.py"));
  return 1 + static_cast<int>(
                 std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(text.find(marker)), '\n'));
}

struct OddRank {
  const char* habit;
  const char* marker;  ///< Of its line; null if that is chance.
  const char* words;
};
constexpr OddRank hanging_ranks[] = {
    {"stuck", "# stuck", "in the all_reduce of backward (training.py:"},
    {"skip", "# last barrier", "it was in barrier, from main"},
    {"extra", "# extra", "it was in barrier, from log_loss"},
    {"stuck_worker", "# loads", "from Samples.__iter__ (training.py:"},
};
constexpr OddRank failing_ranks[] = {
    {"raises", "# forward", "RuntimeError: mat1 and mat2 shapes cannot be multiplied"},
    {"killed_worker", nullptr, "is killed by signal"},
};

void expect_odd_rank(const Diagnosed& found, const OddRank& odd) {
  if (odd.marker) {
    found.expect_culprit(1, "training.py", line_at(odd.marker));
  } else {
    EXPECT_THAT(found.culprit_ranks(), ElementsAre(1));
    EXPECT_EQ(found["cause"]["kind"], "worker_died");
  }
  EXPECT_THAT(found.headline(), HasSubstr(odd.words));
}

void expect_straggler(const Json& report) {
  const auto imbalance =
      std::ranges::find(report["findings"], "load_imbalance", [](const Json& each) { return each["id"]; });
  ASSERT_NE(imbalance, report["findings"].end()) << report["findings"];
  EXPECT_THAT((*imbalance)["summary"], HasSubstr("rank 1 took longer than the rest, in "));
  EXPECT_THAT((*imbalance)["summary"], HasSubstr("augment (training.py:"));
  EXPECT_THAT((*imbalance)["evidence"], HasSubstr("Rank 1 on n2"));
  EXPECT_THAT((*imbalance)["evidence"], HasSubstr("waited in collectives, longest from train (training.py:"));
  // Rank 0 waits a tenth of a second in each of 97 steps.
  EXPECT_GT(report["time"]["mpi"]["max"], 8);
}

}  // namespace

class Training : public Mishap, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    ONLY_IN_FULL_TESTS();
    if (!fs::exists(python()))
      GTEST_SKIP() << "needs conda-forge's pytorch-cpu, which ./dev test --full installs";
    write_settings();
    Mishap::SetUp();
    fs::copy_file(program_source("training.py"), work() / "training.py");
  }

  static fs::path python() { return built("../pytorch/bin/python"); }

  std::string job(const std::string& habit) {
    id_ = std::to_string(++jobs_);
    const std::string torchrun =
        "-m torch.distributed.run --nnodes=2 --node-rank=$SLURM_NODEID --master-addr=127.0.0.1 ";
    return fmt::format(
        "rm -f troubled; OMP_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo srun -N2 -w n1,n2 --profile-calls sh -c "
        "'exec {} "
        "{}training.py {}'",
        python().native(), GetParam() == std::string("torchrun") ? torchrun : "", habit);
  }

  void await_trouble(const Started& started) const {
    ASSERT_TRUE(eventually([&] { return started.out().find("troubled") != std::string::npos; }, 180s))
        << started.err();
  }

  /// With KEEP_RECORDINGS set to tests/fixtures/training, it renews what CI judges.
  void keep_recording(const std::string& habit) const {
    const char* directory = std::getenv("KEEP_RECORDINGS");
    if (!directory || GetParam() != std::string("torchrun")) return;
    output(fmt::format(
        "rm -rf {0}/{1}; mkdir -p {0}/{1}; cp $(find ../store -path '*/{2}[./]*' -name '*.jwk') {0}/{1}",
        directory, habit, id_));
  }

  std::string id_;

 private:
  int jobs_ = 0;
};
INSTANTIATE_TEST_SUITE_P(By, Training, testing::Values("srun", "torchrun"), parameter_name);

TEST_P(Training, ThatHangsHasItsOddRankLiveAndAfterScancel) {
  for (const OddRank& odd : hanging_ranks) {
    SCOPED_TRACE(odd.habit);
    Started started(in_context(job(odd.habit)));
    await_trouble(started);
    const Diagnosed live = await_hang(id_);
    live.expect_culprit(1, "training.py", line_at(odd.marker));
    EXPECT_LT(live["hang"]["seconds"], 15);
    output("scancel " + id_);
    started.wait();
    expect_odd_rank(diagnosis(id_), odd);
    keep_recording(odd.habit);
  }
}

TEST_P(Training, ThatFailsBlamesTheRankThatRaised) {
  for (const OddRank& odd : failing_ranks) {
    SCOPED_TRACE(odd.habit);
    EXPECT_NE(run(job(odd.habit)).status, 0);
    expect_odd_rank(diagnosis(id_), odd);
    keep_recording(odd.habit);
  }
}

TEST_P(Training, WithAStragglerIsImbalanced) {
  output(job("straggler"));
  expect_straggler(report(id_));
  keep_recording("straggler");
  output(job("even"));
  EXPECT_THAT(report(id_)["findings"].dump(), Not(HasSubstr("load_imbalance")));
}

TEST_P(Training, ThatEvaluatesAndSavesOnOneRankRaisesNoAlarm) {
  // Each chore then lasts longer than any hang takes to be suspected.
  write_settings("[diagnosis]\nhang_seconds = 20");
  Started started(in_context(job("healthy")));
  await_trouble(started);
  const Diagnosed last =
      await_diagnosis(id_, [](const Diagnosed& each) { return each["verdict"] != "running"; });
  EXPECT_EQ(last["verdict"], "completed") << last.headline();
  EXPECT_EQ(started.wait().status, 0);
}

using RecordedTraining = Sandbox;

TEST_F(RecordedTraining, HasItsOddRankOrItsStraggler) {
  const std::string recordings = SOURCE_DIR "/tests/fixtures/training/";
  for (const OddRank& odd : hanging_ranks) expect_odd_rank(diagnosis(recordings + odd.habit), odd);
  for (const OddRank& odd : failing_ranks) expect_odd_rank(diagnosis(recordings + odd.habit), odd);
  expect_straggler(report(recordings + "straggler"));
}

}  // namespace jobwake::test
