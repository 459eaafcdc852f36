// The base of the tests that a job does not notice being profiled.
#pragma once

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Unnoticed : public EachSource {
 protected:
  /// Runs the command plainly and then profiled, and expects the same output, exit status and signal.
  /// `setup` goes before each, as for variables.
  Outcome run_both_ways(const std::string& command, const std::string& setup = "") const {
    const Outcome plain = run(setup + " exec " + command);
    Outcome profiled = run(setup + " exec " + jobwake_run() + command);
    EXPECT_EQ(profiled.status, plain.status) << command;
    EXPECT_EQ(profiled.signal, plain.signal) << command;
    EXPECT_EQ(profiled.out, plain.out) << command;
    EXPECT_EQ(other_lines(profiled.err), other_lines(plain.err)) << command;
    return profiled;
  }

  /// Where the signal source cannot see, the time must show as unsampled, with a note.
  void expect_sampled_or_reported(const std::string& frames, double seconds, bool signal_source_sees) const {
    const Folded cpu = folded("last --metric cpu");
    if (by_signal() && !signal_source_sees) {
      EXPECT_GT(cpu.seconds("[unsampled CPU time]"), seconds * 0.85) << cpu.text();
      EXPECT_THAT(notes(), HasSubstr("the signal source missed"));
    } else {
      EXPECT_NEAR(cpu.seconds(frames), seconds, seconds * 0.15) << cpu.text();
    }
  }
};

}  // namespace jobwake::test
