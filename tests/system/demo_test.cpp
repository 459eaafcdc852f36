// The demo prints a report and leaves nothing behind.

#include <csignal>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Demo : public Sandbox {
 protected:
  std::string demo() const {
    return in_context("TMPDIR=$PWD exec " + shell_word(SOURCE_DIR "/tests/demo.sh") + " ../prefix");
  }

  void expect_nothing_left() const {
    EXPECT_TRUE(fs::is_empty(work()));
    // Every process of the demo has its directory in its environment.
    const std::string search = "grep -lzs ^TMPDIR=" + work().native() + " /proc/[0-9]*/environ";
    EXPECT_TRUE(eventually([&] { return shell(search).out.empty() && collector_pids().empty(); }, 10s))
        << shell(search).out;
  }
};

TEST_F(Demo, PrintsAReport) {
  const Outcome outcome = shell("export SLURM_JOB_ID=77 SLURM_CONF=/nonexistent SLURM_NNODES=9; " + demo());
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Job 1.0 (heat) completed"));
  EXPECT_THAT(outcome.out, HasSubstr("MPI_Allreduce"));
  EXPECT_THAT(outcome.out, HasSubstr("Divide the work of react (heat.c:"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("Hottest: __")));
  expect_nothing_left();
}

TEST_F(Demo, CleansUpOnCtrlC) {
  Started running(demo());
  ASSERT_TRUE(eventually([&] { return collector_pids().size() >= 2; }));
  ::kill(-running.pid(), SIGINT);
  EXPECT_EQ(running.wait().status, 130);
  expect_nothing_left();
}

}  // namespace jobwake::test
