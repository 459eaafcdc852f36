#include "spank_plugin/collector/python/interpreter.hpp"

#include <fmt/format.h>

#include "lib/arch/machine_code.hpp"
#include "lib/binary/symbols.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake::python {
namespace {

constexpr std::string_view loop_name = "_PyEval_EvalFrameDefault";

/// 0 for a release before 3.9, and empty if the process is gone.
std::optional<int> minor_version_of(const ElfFile& file, uint64_t bias, RemoteMemory& memory) {
  if (const auto version = exported_symbol(file, "Py_Version")) {
    // It is read from the file, since the process may have ended by now.
    GElf_Shdr constants{};
    gelf_getshdr(file.section(".rodata"), &constants);
    const uint64_t offset = *version - constants.sh_addr;
    if (offset + 2 < constants.sh_size && constants.sh_offset + offset + 2 < file.bytes().size())
      return file.bytes()[constants.sh_offset + offset + 2];
    const auto number = memory.get(bias + *version);
    return number ? std::optional<int>(*number >> 16 & 255) : std::nullopt;
  }
  // Before 3.11, each is known by a function that it added.
  return exported_symbol(file, "Py_NewRef") ? 10 : exported_symbol(file, "PyFrame_GetCode") ? 9 : 0;
}

bool jumps_into(const ElfFile& file, AddressRange from, AddressRange to) {
  const arch::Code rest = file.code_at(from.start);
  const arch::Code code = rest.first(std::min<size_t>(rest.size(), from.end - from.start));
  for (size_t at = 0; const auto jump = arch::next_jump(code, from.start, at);) {
    if (jump->kind == arch::Jump::Kind::far && to.contains(jump->target)) return true;
  }
  return false;
}

/// The compiler has moved the loop's rare cases apart, and a stripped file has no name for them. They begin
/// with the loop's frame already built.
bool is_part_of_loop(CodeModule& module, AddressRange function, AddressRange loop) {
  const uint32_t loop_bytes = module.rule_at((loop.start + loop.end) / 2).frame_bytes();
  if (module.rule_at(function.start).frame_bytes() != loop_bytes) return false;
  // With frame pointers, as many distributions build it, the tables give no frame a size.
  return loop_bytes > 0 || jumps_into(module.file().value(), loop, function);
}

}  // namespace

Interpreter::Interpreter(CodeModule& module, uint64_t bias, pid_t thread)
    : serial_(module.serial()),
      bias_(bias),
      is_whole_module_(base_name(module.record().path).find("python") != std::string::npos) {
  const ElfFile& file = module.file().value();
  RemoteMemory memory(thread);
  const auto minor = minor_version_of(file, bias, memory);
  if (!minor) return;
  runtime_ = bias + exported_symbol(file, "_PyRuntime").value_or(0);
  const auto loop = module.function_at(exported_symbol(file, loop_name).value_or(0));
  std::array<uint64_t, published_word_count> published{};
  const bool publishes = *minor >= first_that_publishes;
  if (publishes && !memory.read(runtime_, std::as_writable_bytes(std::span(published)))) return;
  if (Layout layout{}; loop && find_layout(*minor, published.data(), layout)) {
    layout_ = layout;
    loop_ = loop->range;
    return;
  }
  problem_ = fmt::format(
      "{} has native frames only, because jobwake reads the default builds of CPython 3.{} to 3.{}",
      *minor == 0 ? "Python before 3.9"
                  : fmt::format("Python 3.{}{}", *minor, is_free_threaded(published.data()) ? "t" : ""),
      oldest_release, newest_release);
}

bool Interpreter::evaluates(const Frame& frame) {
  if (!frame.module || frame.module->serial() != serial_) return false;
  if (loop_.contains(frame.address)) return true;
  const auto [known, is_new] = in_loop_.try_emplace(frame.address);
  const auto function = is_new ? frame.module->function_at(frame.address) : std::nullopt;
  if (!function) return known->second;
  if (!function->symbol.empty()) return known->second = function->symbol.starts_with(loop_name);
  const auto [part, is_new_part] = is_loop_part_.try_emplace(function->range.start);
  if (is_new_part) part->second = is_part_of_loop(*frame.module, function->range, loop_);
  return known->second = part->second;
}

bool Interpreter::owns(const Frame& frame) const {
  if (!frame.module || frame.module->serial() != serial_) return false;
  if (is_whole_module_) return true;
  const auto function = frame.module->function_at(frame.address);
  return function && (function->symbol.starts_with("Py") || function->symbol.starts_with("_Py"));
}

}  // namespace jobwake::python
