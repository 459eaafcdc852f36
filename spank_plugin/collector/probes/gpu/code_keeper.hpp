// Takes the inventories of modules and puts cubins into the store, on a thread of its own: both can take
// long, and a shared file system can hang. So the process must end by _exit.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>

#include "config/settings.hpp"
#include "lib/upkeep/code_shelf.hpp"
#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class CodeKeeper {
 public:
  CodeKeeper(fs::path store, const Settings& settings, Recorder& recorder)
      : store_(std::move(store)),
        max_bytes_(settings.max_cubin_bytes()),
        recorder_(recorder),
        shelf_(store_, settings.max_store_bytes()) {}

  /// Unless it has no GPU code or has been seen before.
  void consider(const std::shared_ptr<CodeModule>& module);
  void keep_traced(std::string cubin);

  /// Waits for the thread until the deadline, and records what it has finished.
  void record(Instant deadline);

 private:
  using Result = std::function<void(Recorder&)>;
  using Chore = std::function<Result()>;

  /// An urgent one goes before the vendors' libraries.
  void add(Chore chore, bool urgent);
  void work();
  Result read_module(const CodeModule& module, GpuModule record);

  const fs::path store_;
  const uint64_t max_bytes_;
  Recorder& recorder_;
  CodeShelf shelf_;  ///< The thread's.
  std::set<uint32_t> modules_seen_;
  std::set<std::string> traced_ids_;
  std::atomic<uint64_t> waiting_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<Chore> chores_;
  std::vector<Result> results_;
  bool working_ = false;
};

}  // namespace jobwake
