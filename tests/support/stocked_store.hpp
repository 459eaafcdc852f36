// The base of the tests that need many jobs: synthetic copies of one real recording, at chosen times.
#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class StockedStore : public Sandbox {
 protected:
  /// 2026-03-10 00:00 UTC.
  static constexpr uint64_t midnight_s = 1'773'100'800;
  static constexpr uint64_t hour_s = 3600;

  struct Made {
    uint32_t job = 1;
    uint64_t start_s = midnight_s + hour_s;
    uint64_t seconds = hour_s;
    std::string step = "0";
    uint32_t node = 1;
    uint32_t nodes = 1;
    bool finished = true;
  };

  void SetUp() override {
    output("jobwake run -- " + program("split") + " 0.2 0");
    real_ = only_recording();
    output("rm -r ../store/*/2*");
  }

  /// Its clock is UTC, and it has no Slurm.
  std::string in_context(const std::string& command) const override {
    return Sandbox::in_context("export TZ=UTC; jobwake() { PATH=" + (prefix() / "bin").native() +
                               " command jobwake \"$@\"; }; " + command);
  }

  /// One task on four CPUs. `change` may alter more.
  fs::path add(const Made& made, const std::function<void(Recording&)>& change = {}) const {
    Recording copy = real_;
    Step& step = *copy.step;
    step.cluster = "made";
    step.job = std::to_string(step.job_id = made.job);
    step.id = made.step;
    step.node = fmt::format("n{}", made.node);
    step.node_list = fmt::format("n[1-{}]", step.node_count = step.task_count = made.nodes);
    step.allocated_cpus = 4;
    step.threads_per_core = 1;
    step.started_unix_us = made.start_s * 1'000'000;
    copy.progress->recorded_until_us = copy.exits.at(0).time_us = made.seconds * 1'000'000;
    copy.tasks.at(0).id = copy.exits[0].task = copy.processes.at(0).task = copy.processes[0].rank =
        made.node - 1;
    if (!made.finished) copy.exits.clear();
    if (change) change(copy);
    fs::path file = put_in_store(store(), step, encode_snapshot(copy));
    const timespec end{static_cast<time_t>(made.start_s + made.seconds)};
    const timespec times[] = {end, end};
    if (made.finished) ::utimensat(AT_FDCWD, file.c_str(), times, 0);
    return file;
  }

  Json nightly(const std::string& options = "--date 2026-03-10") const {
    return Json::parse(output("jobwake nightly --format json " + options));
  }

  Recording real_;
};

}  // namespace jobwake::test
