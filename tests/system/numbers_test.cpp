// Memory, bytes and programs, each against what the kernel or the program itself has counted.

#include <fmt/format.h>

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Numbers : public EachSource {
 protected:
  static constexpr double mebibyte = 1 << 20;

  std::string appetites(const std::string& arguments) const { return program("appetites") + " " + arguments; }
  static std::string everyday(const std::string& mode) {
    return fmt::format("/usr/bin/python3 {} {}", program_source("everyday.py").native(), mode);
  }
  /// Gives the bytes that came from the disk, by the kernel's count.
  double read_mapped_table() const {
    output("dd if=/dev/urandom of=table.bin bs=1M count=32 conv=fsync");
    return std::stod(output(jobwake_run() + appetites("mapped_uncached 32")));
  }
  double peak_bytes() const { return report()["ranks"][0]["peak_rss_bytes"]; }
  Json program_named(const std::string& name) const {
    const Json all = report();
    for (const Json& each : all["programs"]) {
      if (each["name"] == name) return each;
    }
    throw std::runtime_error(name + " is not among " + all["programs"].dump());
  }
  /// On a busy machine a job does wait for a CPU.
  Numbers() { write_settings("[findings]\ncpu_wait_percent = 100"); }
};
WITH_EACH_SOURCE(Numbers);

TEST_P(Numbers, OfMemoryCoverAllProcessesOfARankWithSharedPagesOnce) {
  for (const char* mode : {"together 100", "inherited 200", "half_copied 120", "shared 200"}) {
    const double truth = std::stod(output(jobwake_run() + appetites(mode)));
    EXPECT_NEAR(peak_bytes(), truth, 0.05 * truth) << mode;
  }
}

TEST_P(Numbers, OfMemoryAreThoseOfTimeForOneProcessAtATime) {
  for (const std::string& command : {appetites("in_turn 200"), appetites("at_the_end 400"),
                                     "sh -c '" + appetites("at_the_end 400") + "; true'"}) {
    const auto truth = static_cast<double>(run(command).peak_rss_bytes);
    output(jobwake_run() + command);
    EXPECT_NEAR(peak_bytes(), truth, 0.05 * truth) << command;
  }
}

TEST_P(Numbers, OfBytesHaveShortLivedChildrenOnce) {
  output(jobwake_run() + appetites("parts 20"));
  EXPECT_NEAR(report()["ranks"][0]["written_bytes"], 400 * mebibyte, 10 * mebibyte);
}

TEST_P(Numbers, OfBytesKeepSocketsApartFromFiles) {
  output(jobwake_run() + appetites("socket 2000"));
  const Json all = report();
  const Json rank = all["ranks"][0];
  EXPECT_LT(rank["read_bytes"], mebibyte);
  EXPECT_LT(rank["written_bytes"], mebibyte);
  EXPECT_NEAR(rank["other_bytes"]["socket"]["read"], 2000 * mebibyte, 20 * mebibyte);
  EXPECT_NEAR(rank["other_bytes"]["socket"]["written"], 2000 * mebibyte, 20 * mebibyte);
  EXPECT_LT(all["time"]["io"]["seconds"], 0.05);
}

TEST_P(Numbers, OfIoHaveTheFaultsOnAMappedFile) {
  const double truth = read_mapped_table();
  if (truth < 32 * mebibyte) GTEST_SKIP() << "the temporary directory is on no disk";
  const Json all = report();
  const Folded wall = folded();
  SCOPED_TRACE(wall.text());
  EXPECT_NEAR(all["ranks"][0]["read_bytes"], truth, 0.05 * truth);
  const double io_seconds = all["time"]["io"]["seconds"];
  EXPECT_GT(io_seconds, 4 * all["time"]["other_blocking"]["seconds"].get<double>());
  EXPECT_GT(wall.seconds("[blocked in page fault]"), 0.9 * io_seconds);
}

TEST_P(Numbers, OfIoPlaceTheFaultsOnAMappedFile) {
  if (read_mapped_table() < 32 * mebibyte) GTEST_SKIP() << "the temporary directory is on no disk";
  const Folded wall = folded();
  EXPECT_GT(wall.seconds("read_pages;[blocked in page fault]"),
            0.9 * report()["time"]["io"]["seconds"].get<double>())
      << wall.text();
}

TEST_P(Numbers, OfAPipelineNameTheStageThatComputes) {
  output(jobwake_run() + "sh -c '" + appetites("print 300") + " | tee log | wc'");
  const Json all = report();
  EXPECT_THAT(all["findings"], IsEmpty());
  EXPECT_LT(all["time"]["io"]["seconds"], 0.15);
  EXPECT_THAT(output("jobwake report last"), HasSubstr("The pipeline waits for appetites."));

  output(jobwake_run() + "sh -c 'seq 6000000 | cat | gzip -9 | wc'");
  EXPECT_THAT(report()["findings"].dump(), Not(HasSubstr("io_bound")));
  EXPECT_THAT(output("jobwake report last"), HasSubstr("The pipeline waits for gzip."));
  EXPECT_LT(program_named("cat")["written_bytes"], mebibyte);

  output(jobwake_run() + "sh -c '" + appetites("print 100") + " >log; wc log'");
  EXPECT_THAT(output("jobwake report last"), Not(HasSubstr("pipeline")));
}

TEST_P(Numbers, OfAPoolAreThoseOfItsWorker) {
  output(jobwake_run() + everyday("pool"));
  const Json all = report();
  EXPECT_THAT(all["findings"], IsEmpty());
  EXPECT_THAT(all["next_step"].get<std::string>(), HasSubstr("start with crunch (everyday.py:"));
}

TEST_P(Numbers, OfCompressionUnderHdf5AreComputing) {
  output(jobwake_run() + everyday("compress"));
  const Json all = report();
  EXPECT_THAT(all["findings"], IsEmpty());
  EXPECT_GT(all["time"]["compute"]["seconds"], 2.7);
  EXPECT_THAT(all["next_step"].get<std::string>(), HasSubstr("start with compress (everyday.py:"));
}

TEST_P(Numbers, OfProgramsAreTrueForRunsTooShortToBeSampled) {
  write_text(work() / "workflow.sh", fmt::format("for i in $(seq 500); do {}; done\n"
                                                 "for i in 1 2 3; do ls missing; done\ntimes",
                                                 appetites("milliseconds 5")));
  const std::string times =
      output(fmt::format("jobwake run --hz 11 --source {} -- bash workflow.sh | tail -1", GetParam()));
  const double truth = std::stod(times.substr(2)) + std::stod(times.substr(times.rfind('m') + 1));
  const Json most = program_named("appetites");
  EXPECT_EQ(most["runs"], 500);
  EXPECT_EQ(most["failures"], 0);
  EXPECT_NEAR(most["cpu_seconds"], truth, 0.05 * truth);
  EXPECT_EQ(program_named("ls")["failures"], 3);
  const std::string text = output("jobwake report last");
  EXPECT_THAT(text, HasSubstr("of the CPU time, in 500 runs."));
  EXPECT_THAT(text, Not(HasSubstr("Run for longer")));
}

}  // namespace jobwake::test
