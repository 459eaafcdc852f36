// The site's settings. jobwake.example.toml explains each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jobwake {

enum class Source : uint8_t { automatic, perf, signal };

/// `trial` is `cancel` up to the moment of cancelling, which is only recorded.
enum class OnHang : uint8_t { off, warn, trial, cancel };

constexpr uint32_t max_hz = 2000;

/// What the site decides for its users.
struct Policy {
  bool enabled = true;
  std::vector<std::string> partitions;  ///< With the next, patterns for the jobs that are profiled unasked.
  std::vector<std::string> accounts;
  uint32_t hz = 11;  ///< For those.
  uint32_t highest_hz = max_hz;
  bool record_command_lines = true;
  bool record_last_words = true;
  bool record_mpi_calls = true;
  std::optional<OnHang> on_hang;  ///< For all profiled jobs whose users have not chosen.
};

/// From where on a report has a finding.
struct Thresholds {
  uint32_t min_samples = 50;
  uint32_t imbalance_percent = 10;
  uint32_t slow_node_percent = 15;
  uint32_t communication_percent = 30;
  uint32_t io_percent = 25;
  uint32_t one_rank_io_percent = 10;
  uint32_t openmp_wait_percent = 20;
  uint32_t cpu_wait_percent = 20;
  uint32_t unused_cpus_percent = 25;
  uint32_t memory_percent = 90;
  uint32_t memory_growth_mib = 64;
  uint32_t gpu_busy_percent = 20;
  uint32_t small_request_bytes = 8192;
  uint32_t lock_percent = 20;
  uint32_t gil_percent = 25;
  uint32_t input_percent = 30;
  uint32_t page_fault_percent = 20;
  uint32_t pressure_percent = 15;
  uint32_t unoptimized_percent = 25;
  uint32_t slowdown_percent = 70;
  uint32_t queued_steps_percent = 20;
  uint32_t memory_margin_percent = 25;
  uint32_t time_margin_percent = 50;
  uint32_t unused_request_percent = 50;
};

struct Settings {
  std::string store_path;  ///< Empty: each user's own state directory.
  std::string spool_path = "/var/tmp";
  uint32_t checkpoint_seconds = 300;
  uint32_t max_personal_mib = 1024;

  uint32_t hz = 101;
  Source source = Source::automatic;
  uint32_t stack_copy_kib = 32;

  uint32_t max_events = 16384;
  uint32_t max_inherited_events = 4;  ///< For the launchers only.
  bool takes_excerpts = true;         ///< Likewise.
  uint32_t ring_total_mib = 64;
  uint32_t max_paths = 200000;
  uint32_t cpus_per_worker = 4;
  uint32_t start_timeout_seconds = 5;
  uint32_t finish_timeout_seconds = 10;

  std::vector<std::string> programs_left_alone;
  bool withholds_words = false;  ///< By either of the policy's two settings.
  // These are optional only so that a zero or an empty name reaches the collector.
  std::optional<uint32_t> max_binary_mib = 256;

  std::optional<uint32_t> max_cubin_mib = 64;
  std::optional<std::string> nvml_library = "libnvidia-ml.so.1";  ///< Empty for none.

  Policy policy;  ///< For the launchers only.
  uint32_t hang_seconds = 60;
  OnHang on_hang = OnHang::off;  ///< With the next, as decided for one step.
  bool on_hang_is_policy = false;
  uint32_t baseline_days = 7;  ///< For the analyzer only, as is the next.
  Thresholds findings;

  /// Empty for a store that someone has named, which only `prune` takes from.
  std::optional<uint64_t> max_store_bytes() const {
    return store_path.empty() ? std::optional(uint64_t{max_personal_mib} << 20) : std::nullopt;
  }
  uint64_t max_cubin_bytes() const { return uint64_t{max_cubin_mib.value_or(0)} << 20; }

  /// For the message to the collector, in which a zero would give way to the default.
  static void fields(auto& self, auto&& field) {
    field(1, self.store_path);
    field(2, self.spool_path);
    field(3, self.checkpoint_seconds);
    field(4, self.hz);
    field(5, self.source);
    field(6, self.stack_copy_kib);
    field(7, self.max_events);
    field(8, self.ring_total_mib);
    field(9, self.max_paths);
    field(10, self.cpus_per_worker);
    field(11, self.start_timeout_seconds);
    field(12, self.finish_timeout_seconds);
    field(13, self.programs_left_alone);
    field(14, self.max_binary_mib);
    field(15, self.max_cubin_mib);
    field(16, self.nvml_library);
    field(30, self.max_personal_mib);
    field(31, self.withholds_words);
    field(32, self.hang_seconds);
    field(33, self.on_hang);
    field(34, self.on_hang_is_policy);
  }
};

}  // namespace jobwake
