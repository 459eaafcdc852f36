// A file of code that the job has mapped, with the unwind rules of the addresses met so far. Thread-safe.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "lib/binary/function_index.hpp"
#include "lib/recording/path_records.hpp"
#include "spank_plugin/collector/unwind/frame_rule.hpp"

namespace jobwake {

/// The id of every object that was compiled at run time. It is never recorded.
constexpr uint32_t jit_module = script_module - 1;

class CodeModule {
 public:
  /// Without a file, the module has no rules and no functions.
  CodeModule(Module record, std::optional<ElfFile> file, bool is_callers_own = false);

  const Module& record() const { return record_; }
  const std::optional<ElfFile>& file() const { return file_; }
  bool is_callers_own() const { return is_callers_own_; }
  bool is_rank_library() const { return is_rank_library_; }
  bool has_or_names_debug_information() const { return has_debug_section_; }
  /// Never given to another object, unlike its address.
  uint64_t serial() const { return serial_; }

  /// When set, drops what it has read of its file, and keeps no index of its functions from then on.
  void set_memory_short(bool is_short);

  /// Valid as long as the module, or until memory is short.
  const FrameRule& rule_at(uint64_t address);
  std::optional<ElfFunction> function_at(uint64_t address);
  bool holds_python();
  /// The address of its `__jit_debug_descriptor`.
  std::optional<uint64_t> jit_list();

 private:
  FrameRule read_rule(uint64_t address);
  void release_pages_now_and_then();

  Module record_;
  std::optional<ElfFile> file_;
  uint64_t serial_;
  bool is_callers_own_;
  bool has_debug_section_;

  bool is_rank_library_ = record_.path.ends_with("/libjobwake_rank.so");
  std::once_flag python_sought_;
  bool holds_python_ = false;
  std::once_flag jit_list_sought_;
  std::optional<uint64_t> jit_list_;

  std::mutex mutex_;
  size_t lookups_ = 0;  ///< Of rules and functions, each of which may have mapped some of the file.
  bool memory_short_ = false;
  Owned<Dwarf_CFI, dwarf_cfi_end> eh_frame_;
  std::optional<Owned<Dwarf, dwarf_end>> debug_info_;
  std::optional<FunctionIndex> functions_;
  std::unordered_map<uint64_t, FrameRule> rules_;
};

}  // namespace jobwake
