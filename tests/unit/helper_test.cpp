// The start of a collector or publisher.

#include "spank_plugin/launch/helper.hpp"

#include <pthread.h>

#include <csignal>

#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Helper, ThatSlurmKillsAsItStartsHasDiedAndMayBeTriedAgain) {
  static bool kills = true;
  ::pthread_atfork(nullptr, nullptr, [] {
    if (kills) ::raise(SIGKILL);
  });
  const auto start = [] { return Helper("/bin/true", "publish", "", {}).pid(); };
  EXPECT_THROW(start(), HelperDied);
  kills = false;
  EXPECT_GT(start(), 0);
}

}  // namespace jobwake::test
