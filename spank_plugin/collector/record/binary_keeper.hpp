// Keeps the user's own programs and libraries in the store, once for each build id, so that their source
// lines survive a rebuild. It copies from the collector's mapping of a file, which a rebuild does not change.
#pragma once

#include <future>
#include <memory>
#include <set>

#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"
#include "spank_plugin/collector/unwind/code_module.hpp"

namespace jobwake {

class BinaryKeeper {
 public:
  BinaryKeeper(fs::path store, uint64_t max_bytes) : store_(std::move(store)), max_bytes_(max_bytes) {}

  /// Takes note of it, if it is new, the user's own, and not too large.
  void consider(const std::shared_ptr<CodeModule>& module);

  /// Starts to copy what has been noted, and waits for that until the deadline. A shared file system can
  /// hang, so the process must end by _exit.
  void copy(Instant deadline);

 private:
  fs::path store_;
  uint64_t max_bytes_;
  std::set<std::string> build_ids_;
  std::vector<std::shared_ptr<CodeModule>> noted_;
  std::future<void> copying_;
};

}  // namespace jobwake
