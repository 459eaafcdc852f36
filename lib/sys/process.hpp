// Runs other programs, and reads their output until a deadline.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Ends with a null pointer. Valid as long as `words`.
std::vector<char*> argument_pointers(Words& words);

/// This process's variables as NAME=value, if `wanted` takes that text.
Words own_variables(bool (*wanted)(std::string_view));

std::string host_name();

/// Replaces this process. Throws if the program cannot be started.
[[noreturn]] void become(Words words);

/// A program with no terminal and no input. If it still runs when this goes, it is killed and not waited for:
/// it may be stuck on a file system.
class Child {
 public:
  /// Searches this process's PATH. Throws if the program cannot be started.
  Child(Words words, Words variables);
  Child(const Child&) = delete;
  ~Child();

  /// Waits for more of its standard output or error. False once both have ended, or at the deadline.
  bool read_more(Instant deadline);
  bool has_closed_output() const { return !pipes_[0] && !pipes_[1]; }
  /// Its exit code, if it has closed both by the deadline and no signal has ended it.
  std::optional<int> finish(Instant deadline);

  const std::string& out() const { return texts_[0]; }
  const std::string& err() const { return texts_[1]; }
  void signal(int number) const;
  /// Of its private, writable memory, and of that of each process that it starts.
  void limit_memory(uint64_t bytes) const;

 private:
  pid_t pid_ = 0;
  Fd pipes_[2];
  std::string texts_[2];
};

}  // namespace jobwake
