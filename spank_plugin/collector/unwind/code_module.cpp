#include "spank_plugin/collector/unwind/code_module.hpp"

#include <atomic>
#include "lib/binary/symbols.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/mapped_pages.hpp"

namespace jobwake {
namespace {

std::atomic<uint64_t> last_serial = 0;

/// It matters only for a file that may be kept. What one in a container links to will be gone.
bool has_debug_section(const ElfFile& file, const Module& record, bool is_callers_own) {
  if (!is_callers_own && !record.in_container) return false;
  return file.section(".debug_info") || file.section(".zdebug_info") ||
         (!record.in_container && file.section(".gnu_debuglink"));
}

}  // namespace

CodeModule::CodeModule(Module record, std::optional<ElfFile> file, bool is_callers_own)
    : record_(std::move(record)),
      file_(std::move(file)),
      serial_(++last_serial),
      is_callers_own_(is_callers_own),
      has_debug_section_(file_ && has_debug_section(*file_, record_, is_callers_own)) {}

void CodeModule::set_memory_short(bool is_short) {
  const std::lock_guard lock(mutex_);
  memory_short_ = is_short;
  if (!is_short) return;
  rules_ = decltype(rules_)();
  functions_.reset();
  debug_info_.reset();
  eh_frame_.reset();
}

const FrameRule& CodeModule::rule_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = rules_.try_emplace(address);
  if (is_new && file_) {
    entry->second = read_rule(address);
    release_pages_now_and_then();
  }
  return entry->second;
}

void CodeModule::release_pages_now_and_then() {
  constexpr size_t lookups_at_once = 4;
  constexpr size_t large_file_bytes = size_t{4} << 20;
  if (++lookups_ % lookups_at_once == 0 && record_.size_bytes > large_file_bytes && has_mapped_many_pages())
    file_.value().release_pages();
}

FrameRule CodeModule::read_rule(uint64_t address) {
  if (!eh_frame_) eh_frame_.reset(dwarf_getcfi_elf(file_->handle()));
  FrameRule rule = FrameRule::at(eh_frame_.get(), address);
  if (rule.kind() != FrameRule::Kind::missing) return rule;

  // The dynamic loader's entry code has no unwind information in some releases of glibc.
  constexpr uint64_t entry_code_bytes = 80;
  if (file_->entry_point() != 0 && address - file_->entry_point() < entry_code_bytes &&
      record_.path.find("/ld-") != std::string::npos) {
    return FrameRule(FrameRule::Kind::outermost);
  }
  // Opening DWARF unpacks all its compressed sections, so do that only for a file that needs it.
  if (!debug_info_) {
    debug_info_.emplace(file_->section(".debug_frame") || file_->section(".zdebug_frame")
                            ? dwarf_begin_elf(file_->handle(), DWARF_C_READ, nullptr)
                            : nullptr);
  }
  return FrameRule::at(dwarf_getcfi(debug_info_->get()), address);
}

bool CodeModule::holds_python() {
  std::call_once(python_sought_, [&] {
    const std::lock_guard lock(mutex_);
    holds_python_ = file_ && exported_symbol(*file_, "PyEval_EvalCode");
  });
  return holds_python_;
}

std::optional<uint64_t> CodeModule::jit_list() {
  std::call_once(jit_list_sought_, [&] {
    const std::lock_guard lock(mutex_);
    // A library that has LLVM linked into it may hide the name.
    const bool may_hide_it = contains_any(base_name(record_.path), {"llvm", "LLVM"});
    if (file_) jit_list_ = (may_hide_it ? defined_symbol : exported_symbol)(*file_, "__jit_debug_descriptor");
  });
  return jit_list_;
}

std::optional<ElfFunction> CodeModule::function_at(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (!file_) return std::nullopt;
  if (memory_short_) return FunctionIndex::find_once(*file_, address);
  if (!functions_) functions_.emplace(*file_);
  release_pages_now_and_then();
  return functions_->find(address);
}

}  // namespace jobwake
