// Keeps the user's own programs and libraries in the store, once for each build id, so that their source
// lines survive a rebuild. It copies from the collector's mapping of a file, which a rebuild does not change.
#pragma once

#include <future>
#include <memory>
#include <set>

#include "lib/upkeep/code_shelf.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class BinaryProbe final : public Probe {
 public:
  explicit BinaryProbe(const ProbeContext& context);

  /// Takes note of it, if it is new and the user's own.
  void on_module(const std::shared_ptr<CodeModule>& module) override;

  /// Starts to copy what has been noted, waits for that until the deadline, and records what was not kept.
  /// The first call also trims a personal store. A shared file system can hang, so the process must end by
  /// _exit.
  void record_results(Instant deadline) override;

  void record_gathered(BellCall& call) override { has_fatal_failure_ = call.has_fatal_failure; }
  /// A container's files may go with it, so its first crash waits until they are copied.
  void answer() override;

 private:
  using Modules = std::vector<std::shared_ptr<CodeModule>>;

  /// False if the thread is still at work.
  bool collect(Instant deadline);
  /// Gives the cause if it is not kept.
  std::optional<std::string> copy(const CodeModule& module, const OwnedDirectory& directory);
  /// On the thread. Gives the problems.
  std::vector<std::string> keep(Modules modules, const std::optional<std::string>& trim_for_job);

  fs::path store_;
  uint64_t max_bytes_;
  Recorder& recorder_;
  Scheduler& scheduler_;
  CodeShelf shelf_;
  bool trim_is_due_;
  bool has_fatal_failure_ = false;
  bool keeps_from_container_ = false;  ///< Since the last wait for that.
  std::set<std::string> build_ids_;
  Modules noted_;
  std::future<std::vector<std::string>> copying_;
};

}  // namespace jobwake
