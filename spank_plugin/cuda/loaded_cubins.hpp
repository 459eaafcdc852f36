// Copies of the cubins that the driver has loaded, until one of their kernels is seen to run. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

namespace jobwake {

class LoadedCubins {
 public:
  explicit LoadedCubins(uint64_t max_cubin_bytes) : max_cubin_bytes_(max_cubin_bytes) {}

  /// The driver's own bytes last only as long as its callback.
  void add(std::string_view cubin);

  struct Taken {
    std::string cubin;
    bool too_late = false;  ///< It was too large, or has had to make room for others.
  };
  /// The latest with that kernel, unless it has been taken.
  Taken take_that_of(const std::string& kernel);

 private:
  uint64_t max_cubin_bytes_;
  std::mutex mutex_;
  std::map<uint64_t, std::string> waiting_;  ///< By the order of loading. Empty once it has been given up.
  std::unordered_map<size_t, uint64_t> by_kernel_hash_;
  uint64_t loaded_count_ = 0;
  uint64_t waiting_bytes_ = 0;
};

}  // namespace jobwake
