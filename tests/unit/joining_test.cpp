// When the collector comes for a live stack, and when it believes what it reads there.

#include "spank_plugin/collector/track/cadence.hpp"
#include "spank_plugin/collector/track/join_trust.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Cadence, MeetsEachSampleOnWhicheverTickItComes) {
  for (const Duration tick : {0ms, 1ms, 4ms, 10ms}) {
    for (const Duration period : {1ms, 10ms, 25ms}) {
      const auto on_tick = [&](Duration time) {
        return tick == 0ns ? time : (time + tick - 1ns) / tick * tick;
      };
      Instant last;
      for (int i = 1; i <= 20; ++i) {
        const Instant sample(on_tick(i * period) + i % 3 * 30us);
        if (sample - last < 500us) continue;
        Instant now = last + 200us;
        int tries = 0;
        for (; now < sample; ++tries) now = Cadence{period, tick}.next_try(last, now);
        EXPECT_LE((now - sample) / 1us, 200) << "tick " << tick / 1ms << ", period " << period / 1ms;
        EXPECT_LE(tries, 5);
        last = sample;
      }
    }
  }
}

TEST(JoinTrust, OutlastsTwoChanceChangesButNotAFastChanger) {
  JoinTrust slow, fast;
  slow.add_watch(1ms, 1);
  slow.add_watch(1ms, 1);
  EXPECT_TRUE(slow.covers(JoinTrust::usual_delay));
  slow.add_watch(1ms, 1);
  EXPECT_FALSE(slow.covers(JoinTrust::usual_delay));
  fast.add_watch(1ms, 2);
  EXPECT_FALSE(fast.covers(JoinTrust::usual_delay / 4));
}

}  // namespace jobwake::test
