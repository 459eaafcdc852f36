// attach, release and fresh stacks, on the jobs that a plain `srun --overlap` cannot enter.

#include "tests/support/mishap.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Reaching : public Unstarted<Mishap> {
 protected:
  /// The job has two ranks, which are held at their start and then deadlock.
  void expect_to_reach(const std::string& srun_arguments) const {
    Started job(in_context("srun " + srun_arguments));
    ASSERT_TRUE(eventually([&] { return our_lines(job.err()).size() >= 2; })) << job.err();
    for (const std::string rank : {"0", "1"}) {
      EXPECT_THAT(output("jobwake attach 1 --rank " + rank + " -- -batch -ex 'print (int)MPIR_debug_gate'"),
                  HasSubstr("$1 = 0"));
    }
    output("jobwake release 1");
    ASSERT_TRUE(eventually([&] { return lines_of(job.out()).size() == 2; })) << job.err();
    const Diagnosed found = await_hang("1");
    EXPECT_THAT(found.culprit_ranks(), ElementsAre(0, 1));
    EXPECT_THAT(found["coverage"]["notes"].dump(), Not(testing::ContainsRegex("fresh|checkpoint")));
    output("scancel 1");
  }

  std::string held_deadlock() const { return "--profile-calls=hold=start " + program("locks") + " opposite"; }
};

TEST_F(Reaching, EachComponentOfAHeterogeneousJob) {
  start_cluster();
  expect_to_reach(fmt::format("-n1 {0} : -n1 -c2 {0}", held_deadlock()));
}

TEST_F(Reaching, AJobThatHasAskedForGpus) {
  start_cluster("WITH_MOCK_GPUS=1");
  expect_to_reach("-N2 -n2 --gpus=4 " + held_deadlock());
}

}  // namespace jobwake::test
