// The base of the system tests: a fresh installation of jobwake, with a store, a spool and a working
// directory.
#pragma once

#include <nlohmann/json.hpp>

#include "lib/recording/recording.hpp"
#include "tests/support/diagnosed.hpp"
#include "tests/support/folded.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

/// Where tests/gpu/check.sh runs the tests on a real GPU, without the build tree; otherwise empty.
fs::path gpu_bundle();
/// As in "programs/split".
fs::path built(const std::string& name);
fs::path program_source(const std::string& name);

/// A command, or the name of a program. Where Slurm has no plugin for PMIx, as WITHOUT_PMIX says, MPICH under
/// PMI-2 stands in for Open MPI.
std::string with_usable_mpi(std::string text);

class Sandbox : public testing::Test {
 protected:
  Sandbox();

  fs::path prefix() const { return root_ / "prefix"; }
  fs::path store() const { return root_ / "store"; }
  fs::path spool() const { return root_ / "spool"; }
  fs::path work() const { return root_ / "work"; }
  fs::path settings_file() const { return prefix() / "etc/jobwake.toml"; }
  fs::path collector() const { return prefix() / "lib/jobwake/jobwake-collector"; }

  /// `more` continues the section [store].
  void write_settings(const std::string& more = "") const;
  /// Copies a program of tests/programs to the working directory, and gives its name with "./".
  std::string program(const std::string& name) const;

  /// The command as it runs in the working directory, with jobwake on PATH.
  virtual std::string in_context(const std::string& command) const;
  Outcome run(const std::string& command) const { return shell(in_context(command)); }
  /// Its standard output. Throws unless it succeeds.
  std::string output(const std::string& command) const;

  /// A prefix for a command. Without root, the command runs as the caller.
  static std::string as_user(const std::string& user = "nobody", const std::string& more_groups = "");

  Json report(const std::string& arguments = "last") const;
  Diagnosed diagnosis(const std::string& job = "last") const {
    return Diagnosed(output("jobwake diagnose --format json " + job));
  }
  Folded folded(const std::string& arguments = "last") const {
    return Folded(output("jobwake export " + arguments));
  }
  /// Without the binaries and cubins that a store keeps.
  static std::vector<fs::path> files_under(const fs::path& directory);
  /// The store's only recording.
  Recording only_recording() const;
  std::vector<pid_t> collector_pids() const;

  /// The lines of standard error that are jobwake's, and those that are not.
  static std::vector<std::string> our_lines(const std::string& err);
  static std::vector<std::string> other_lines(const std::string& err);
  /// The report's notes on its coverage, as one text.
  std::string notes(const std::string& arguments = "last") const {
    return report(arguments)["coverage"]["notes"].dump();
  }

  /// The number of the line of a file of tests/programs that holds `marker`.
  static int line_of(const std::string& file, const std::string& marker);
  /// The first element of a JSON list whose "function" is `name`. Throws if there is none.
  static Json entry_of(const Json& list, const std::string& name);

  Scratch root_;
};

/// For tests that run once with each sample source.
class EachSource : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  static bool by_signal() { return GetParam() == std::string("signal"); }
  static std::string jobwake_run() { return std::string("jobwake run --source ") + GetParam() + " -- "; }
};

inline std::string parameter_name(const testing::TestParamInfo<const char*>& each) { return each.param; }

#define WITH_EACH_SOURCE(suite) \
  INSTANTIATE_TEST_SUITE_P(By, suite, testing::Values("perf", "signal"), parameter_name)

}  // namespace jobwake::test
