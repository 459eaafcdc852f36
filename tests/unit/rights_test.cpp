// Root with a user's rights, and work that is kept apart from its caller.

#include <sys/fsuid.h>

#include <csignal>
#include <future>

#include "lib/sys/acting_as.hpp"
#include "lib/sys/confined_process.hpp"
#include "lib/sys/named_file.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

constexpr uid_t user_nobody = 65534;

TEST(Rights, OfAUserHoldInOneThreadAndLeaveOutRootsGroup) {
  ONLY_AS_ROOT();
  const Scratch scratch;
  write_text(scratch / "roots", "text");
  ::chmod((scratch / "roots").c_str(), 0640);
  std::promise<void> acts;
  auto other_thread = std::async(std::launch::async, [&] {
    acts.get_future().wait();
    return read_text(scratch / "roots");
  });
  {
    const ActingAsUser acting(user_nobody);
    acts.set_value();
    EXPECT_EQ(read_text(scratch / "roots"), "");
    EXPECT_EQ(other_thread.get(), "text");
  }
  EXPECT_EQ(read_text(scratch / "roots"), "text");
}

TEST(Rights, OfAUserGetPastRootSquash) {
  ONLY_AS_ROOT();
  constexpr uid_t daemon = 1;
  const Scratch scratch;
  shell("cd " + scratch.path().native() + "; echo text >own; chown 1 own; chmod 600 own");
  ::setfsuid(user_nobody);
  EXPECT_EQ(read_named_file(scratch / "own", daemon, 100, Clock::now() + 60s).bytes, "text\n");
  { const ActingAsUser acting(daemon); }
  EXPECT_EQ(::setfsuid(0), user_nobody);
}

TEST(Rights, ANamedFileIsRegularAndBounded) {
  const Scratch scratch;
  shell("cd " + scratch.path().native() + "; mkfifo fifo; truncate -s 1T huge");
  const auto failure = [](const fs::path& path) {
    return failure_of([&] { read_named_file(path, ::geteuid(), 100, Clock::now() + 60s); });
  };
  EXPECT_THAT(failure(scratch / "fifo"), HasSubstr("not a regular file"));
  EXPECT_THAT(failure("/dev/zero"), HasSubstr("not a regular file"));
  EXPECT_THAT(failure(scratch / "huge"), HasSubstr("larger than the limit"));
}

TEST(Rights, AConfinedProcessMayHangOrDie) {
  const auto answerer = [](std::string_view question) {
    if (question == "hang") ::pause();
    if (question == "die") ::raise(SIGKILL);
    return std::to_string(::getuid());
  };
  const uid_t user = ::geteuid() == 0 ? user_nobody : ::geteuid();
  const auto ask = [&](std::string_view question, Duration patience) {
    return ConfinedProcess(user, answerer).ask(question, Clock::now() + patience);
  };
  EXPECT_EQ(ask("who", 60s), std::to_string(user));
  EXPECT_THAT(failure_of([&] { ask("hang", 100ms); }), HasSubstr("took too long"));
  EXPECT_THAT(failure_of([&] { ask("die", 60s); }), HasSubstr("has died"));
}

}  // namespace jobwake::test
