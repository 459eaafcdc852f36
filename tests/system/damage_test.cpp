// What the command makes of files that are cut off, damaged or no recordings.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Damage : public Sandbox {
 protected:
  std::string record() {
    output("jobwake run -- " + program("split") + " 0.6 0.2");
    return read_text(files_under(store()).at(0));
  }
};

TEST_F(Damage, ATruncatedFileGivesWhatIsLeftAndSaysSo) {
  const std::string whole = record();
  write_text(work() / "cut.jwk", whole.substr(0, whole.size() - 20));
  EXPECT_EQ(folded("cut.jwk").text(), folded().text());
  EXPECT_THAT(output("jobwake report cut.jwk"), HasSubstr("cut.jwk is truncated"));

  write_text(work() / "cut.jwk", whole.substr(0, whole.size() * 2 / 5));
  const Json all = report("cut.jwk");
  EXPECT_EQ(all["totals"]["cpu_seconds"], report()["totals"]["cpu_seconds"]);
  EXPECT_THAT(all["coverage"]["notes"].dump(), HasSubstr("cut.jwk is truncated: the call paths are missing"));
}

TEST_F(Damage, ADamagedBlockCostsOnlyItself) {
  std::string bytes = record();
  bytes[40] ^= 0x55;
  write_text(work() / "hurt.jwk", bytes);
  EXPECT_EQ(folded("hurt.jwk").text(), folded().text());
  EXPECT_THAT(run("jobwake export hurt.jwk").err, HasSubstr("hurt.jwk is damaged"));
  EXPECT_THAT(output("jobwake summary hurt.jwk"), HasSubstr("hurt.jwk is damaged"));
}

TEST_F(Damage, WhatIsNoRecordingGetsAClearError) {
  output("echo hello >text.jwk; : >empty.jwk; mkfifo pipe.jwk; mkdir nothing; truncate -s 1T huge.jwk");
  const std::pair<const char*, const char*> cases[] = {
      {"text.jwk", "text.jwk is not a jobwake recording"},
      {"empty.jwk", "the file is empty"},
      {"huge.jwk", "huge.jwk is not a jobwake recording"},
      {"pipe.jwk", "pipe.jwk is not a regular file"},
      {"nothing", "there is no recording (*.jwk) in nothing"}};
  for (const auto& [file, message] : cases) {
    const Outcome outcome = run(std::string("jobwake report ") + file);
    EXPECT_EQ(outcome.status, 1) << file;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Damage, AStrayFileInTheStoreIsNamedAndSkipped) {
  record();
  write_text(files_under(store()).at(0).parent_path() / "stray.jwk", "hello");
  EXPECT_THAT(report()["coverage"]["notes"].dump(), HasSubstr("stray.jwk is not a jobwake recording"));
  const Outcome list = run("jobwake list");
  EXPECT_THAT(list.out, HasSubstr("split"));
  EXPECT_THAT(list.err, HasSubstr("stray.jwk"));
}

}  // namespace jobwake::test
