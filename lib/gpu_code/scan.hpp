// What the readers of the several containers share while they go through one file.
#pragma once

#include "lib/gpu_code/find.hpp"

namespace jobwake {

class GpuScan {
 public:
  GpuScan(std::string_view file, Origin origin) : file_(file), origin_(origin) {}

  void enter_member(std::string name) { member_ = std::move(name); }
  void enter_section(std::string name) { section_ = std::move(name); }

  /// Gives it its place.
  void add(GpuEntry entry);
  /// The sentence is "`thing` at byte N `fault`".
  void complain(std::string_view thing, const char* place, std::string_view fault);
  void note_progress(const char* place);
  uint64_t offset_of(const char* place) const { return place - file_.data(); }

  FoundGpuCode finish();

 private:
  std::string_view file_;
  Origin origin_;
  std::string member_;
  std::string section_;
  uint64_t pages_dropped_at_ = 0;
  uint64_t unlisted_entries_ = 0;
  uint64_t unlisted_problems_ = 0;
  FoundGpuCode found_;
};

constexpr uint64_t fatbin_magic = 0x0010'0001'ba55'ed50;
constexpr std::string_view hip_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

/// Whether a fatbin's header is followed by an entry's. Programs that write fatbins hold the first alone.
bool has_first_entry(std::string_view bytes);

// Each reads what `bytes` start with, and gives the number of bytes that it has dealt with.

/// If the fatbin's own header is damaged, it reads the entries up to the next fatbin.
size_t read_fatbin(std::string_view bytes, GpuScan& scan);
size_t read_hip_bundle(std::string_view bytes, GpuScan& scan);

}  // namespace jobwake
