// Adds up CUPTI's records of finished work, by name and launching path. Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "spank_plugin/cuda/cupti_api.hpp"
#include "spank_plugin/protocol/trace_messages.hpp"

namespace jobwake {

class WorkTotals {
 public:
  static constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                    CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

  /// CUPTI gives a call and the work that it has started the same correlation id.
  bool knows_launch(uint32_t correlation) const { return launch_word(correlation) >> 32 == correlation; }
  void note_launch(uint32_t correlation, uint32_t path) {
    launches_[correlation % launches_.size()].store(uint64_t{correlation} << 32 | path,
                                                    std::memory_order_relaxed);
  }

  void add(const CUpti_Activity& record);
  void add_lost(uint64_t count);

  /// Moves what is new into the message, and gives the kernels that have run.
  std::vector<std::string> take(TraceMessage& message);

 private:
  uint64_t launch_word(uint32_t correlation) const {
    return launches_[correlation % launches_.size()].load(std::memory_order_relaxed);
  }
  void add(const auto& record, GpuWork::Kind kind, std::string_view name, uint64_t bytes);

  std::array<std::atomic<uint64_t>, size_t{1} << 18> launches_{};
  std::mutex mutex_;
  std::map<std::string, uint32_t, std::less<>> name_numbers_;
  std::vector<const std::string*> names_;
  size_t names_told_ = 0;
  std::map<std::tuple<uint32_t, uint32_t, bool>, GpuWork> totals_;
  uint64_t lost_records_ = 0;
};

}  // namespace jobwake
