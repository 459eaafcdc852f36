// Runs shell commands as a user would, and waits for conditions.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"

namespace jobwake::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 plus the signal, if one ended the command.
  int signal = 0;
  std::string out;
  std::string err;
  uint64_t peak_rss_bytes = 0;  ///< Of its largest process.
};

/// A bash command in a process group of its own, which is killed if the test does not wait for it.
class Started {
 public:
  explicit Started(const std::string& command);
  Started(const Started&) = delete;
  ~Started();

  pid_t pid() const { return pid_; }
  std::string out() const;
  std::string err() const;
  Outcome wait();

 private:
  Fd out_;
  Fd err_;
  pid_t pid_;
};

inline Outcome shell(const std::string& command) { return Started(command).wait(); }

/// False if the condition has not come true in a time that only a fault can exceed.
bool eventually(const std::function<bool()>& condition, Duration patience = 60s);

/// Empty if the file is missing.
std::string read_text(const fs::path& path);
void write_text(const fs::path& path, std::string_view text);
std::vector<std::string> lines_of(std::string_view text);

/// The message of what `action` throws, or "nothing was thrown".
std::string failure_of(const std::function<void()>& action);

/// A directory that all may enter, removed with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

bool full_tests();
/// In the guest of ./dev test-site.
bool as_a_site();

#define ONLY_IN_FULL_TESTS() \
  if (!jobwake::test::full_tests()) GTEST_SKIP() << "slow, so left to ./dev test --full"
#define ONLY_AS_ROOT() \
  if (::geteuid() != 0) GTEST_SKIP() << "needs root, to act as other users"

}  // namespace jobwake::test
