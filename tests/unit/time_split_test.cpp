// The accounting of a thread's time, on made-up readings of the scheduler.

#include "spank_plugin/collector/track/time_split.hpp"

#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/track/unseen_sleeps.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class Split : public testing::Test {
 protected:
  TimeSplit::Credit look(Duration at, Duration running, Duration waiting, bool blocked, bool slept = true) {
    return split_.look(Instant(at), {running, waiting}, blocked, [&] { return slept; });
  }

  TimeSplit split_{Instant(), {}};
};

TEST_F(Split, ASleepGetsItsTimeFromBeforeTheFirstLookToAfterTheLast) {
  EXPECT_EQ(look(100ms, 70ms, 0ms, true).current, 30ms);
  const auto middle = look(200ms, 70ms, 0ms, true);
  EXPECT_EQ(middle.earlier + middle.current, 100ms);
  EXPECT_EQ(look(300ms, 120ms, 10ms, false).earlier, 40ms);
  EXPECT_EQ(split_.totals().blocked_us, 170'000);
  EXPECT_EQ(split_.totals().waiting_us, 10'000);
  EXPECT_EQ(split_.totals().wall_us(), 300'000);
}

TEST_F(Split, AWaitThatIsCountedLateIsNotBlockingAndCostsNoLaterSleep) {
  look(100ms, 20ms, 0ms, false, false);
  look(200ms, 100ms, 100ms, false, false);
  EXPECT_EQ(look(300ms, 100ms, 100ms, true).current, 100ms);
  EXPECT_EQ(split_.totals().waiting_us, 100'000);
}

TEST_F(Split, StolenTimeIsWaiting) {
  look(100ms, 50ms, 0ms, false, false);
  EXPECT_EQ(look(200ms, 140ms, 0ms, true).current, 10ms);
  EXPECT_EQ(split_.totals().waiting_us, 50'000);
}

TEST_F(Split, ShortSleepsGoToTheNextPlaceSeenUnlessTheyAreOld) {
  for (int i = 1; i <= 10; ++i) look(i * 100ms, i * 60ms, 0ms, false);
  const auto seen = look(1010ms, 600ms, 0ms, true);
  EXPECT_EQ(seen.current, 260ms);
  EXPECT_EQ(seen.too_old, 150ms);
  EXPECT_EQ(split_.totals().blocked_us, 410'000);
  EXPECT_EQ(look(1020ms, 605ms, 0ms, true).too_old, 0ms);
}

TEST_F(Split, SleepsThatWereNeverSeenAreGivenUpAtTheEnd) {
  for (int i = 1; i <= 10; ++i) look(i * 100ms, i * 60ms, 0ms, false);
  EXPECT_EQ(split_.end(Instant(1000ms), 600ms).too_old, 400ms);
  EXPECT_EQ(split_.totals().blocked_us, 400'000);
}

TEST(UnseenSleeps, AreFaultsOnlyIfTheKernelHasCountedAsManySinceTheThreadWasSeen) {
  UnseenSleeps sleeps;
  EXPECT_FALSE(sleeps.count(0, 0));
  EXPECT_FALSE(sleeps.were_faults());
  EXPECT_TRUE(sleeps.count(5000, 4990));
  EXPECT_TRUE(sleeps.were_faults());
  sleeps.note_seen_blocked();
  EXPECT_TRUE(sleeps.count(5100, 5040));
  EXPECT_FALSE(sleeps.were_faults());
}

TEST_F(Split, TheTimeAfterTheLastLookIsNotGuessed) {
  look(100ms, 100ms, 0ms, false);
  EXPECT_EQ(split_.end(Instant(180ms), 130ms).earlier, 0ms);
  EXPECT_EQ(split_.totals().running_us, 130'000);
  EXPECT_EQ(split_.totals().unobserved_us, 50'000);
}

TEST(ProcFiles, GiveTheRegistersOfABlockedThread) {
  EXPECT_FALSE(parse_syscall("running\n"));
  const BlockedAt in_call = parse_syscall("230 0x0 0x1 0x2 0x3 0x4 0x5 0x7ffc10 0x7f0020\n").value();
  EXPECT_EQ(std::tuple(in_call.system_call, in_call.sp, in_call.pc), std::tuple(230, 0x7ffc10, 0x7f0020));
  EXPECT_EQ(parse_syscall("-1 0x10 0x20\n").value().pc, 0x20);
  EXPECT_EQ(field_number("nonvoluntary_ctxt_switches:\t5\nvoluntary_ctxt_switches:\t7\n",
                         "voluntary_ctxt_switches:"),
            7);
}

}  // namespace jobwake::test
