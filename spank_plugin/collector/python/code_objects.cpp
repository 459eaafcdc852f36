#include "spank_plugin/collector/python/code_objects.hpp"

#include "lib/sys/unicode.hpp"
#include "spank_plugin/collector/python/line_tables.hpp"

namespace jobwake::python {
namespace {

constexpr size_t most_codes_per_thread = 4096;
constexpr uint64_t most_letters = 1024;
constexpr uint64_t most_line_table_bytes = 1 << 20;

std::optional<std::string> read_text(uint64_t object, const Layout& layout, RemoteMemory& memory) {
  const TextState state{memory.get<uint32_t>(object + text_state_offset).value_or(0)};
  const uint32_t width = state.width();
  if (!state.is_compact() || width == 0 || width > 4 || !has_type(object, "str", memory)) return std::nullopt;
  const uint64_t length = std::min(memory.get(object + size_offset).value_or(0), most_letters);
  const auto units =
      memory.bytes(object + (state.is_ascii() ? layout.text.ascii : layout.text.others), length * width);
  if (!units) return std::nullopt;
  return utf8_of_python(*units, width);
}

}  // namespace

bool has_type(uint64_t object, std::string_view name, RemoteMemory& memory) {
  const uint64_t type = memory.get(object + type_offset).value_or(0);
  return memory.text(memory.get(type + type_name_offset).value_or(0), name.size() + 1) == name;
}

uint32_t Code::line_at(uint64_t instruction) const {
  // A frame that has yet to start points before its code.
  const auto* line =
      last_starting_by(known.function->lines, std::max(instruction, bytecode.start) - bytecode.start);
  return line ? line->number : 0;
}

uint32_t Code::line_of_frame(uint64_t place, const Layout& layout) const {
  const int64_t scale = layout.frame.instruction_scale;
  return line_at(scale == 0 ? place : bytecode.start + scale * static_cast<int32_t>(place));
}

bool CodeObjects::has_twin(const Code& code) const {
  return std::distance(by_bytecode_.lower_bound({code.bytecode.start, 0}),
                       by_bytecode_.lower_bound({code.bytecode.start + 1, 0})) > 1;
}

const Code* CodeObjects::holding(uint64_t address) const {
  const auto above = by_bytecode_.lower_bound({address + 1, 0});
  if (above == by_bytecode_.begin()) return nullptr;
  const Code& code = known_.at(std::prev(above)->second).second;
  return code.bytecode.contains(address) ? &code : nullptr;
}

CodeObjects::Identity CodeObjects::identity_at(uint64_t address, const Layout& layout, RemoteMemory& memory) {
  const auto word = [&](uint64_t offset) { return memory.get(address + offset).value_or(0); };
  return {word(layout.code.name), word(layout.code.file), word(layout.code.line_table),
          memory.get<uint32_t>(address + layout.code.first_line).value_or(0),
          word(layout.frame.instruction_scale != 0 ? layout.code.bytecode : size_offset)};
}

bool CodeObjects::is_alive(uint64_t address, const Identity& identity, const Layout& layout,
                           RemoteMemory& memory) {
  // The allocator puts a pointer, or null, in the place of a freed object's count of references.
  const uint64_t references = memory.get(address).value_or(0);
  return references != 0 && references <= UINT32_MAX && identity_at(address, layout, memory) == identity;
}

std::optional<Code> CodeObjects::known_at(uint64_t address, const Layout& layout, RemoteMemory& then) const {
  const auto found = known_.find(address);
  if (found == known_.end() || found->second.first != identity_at(address, layout, then)) return std::nullopt;
  return found->second.second;
}

std::optional<Code> CodeObjects::still_at(uint64_t address, const Layout& layout, RemoteMemory& then,
                                          RemoteMemory& now) {
  return is_alive(address, identity_at(address, layout, then), layout, now) ? at(address, layout, now)
                                                                            : std::nullopt;
}

void CodeObjects::forget_freed(const Layout& layout, RemoteMemory& memory) {
  std::erase_if(known_, [&](const auto& entry) {
    const auto& [identity, code] = entry.second;
    const bool is_freed = !is_alive(code.address, identity, layout, memory);
    if (is_freed) by_bytecode_.erase({code.bytecode.start, code.address});
    return is_freed;
  });
}

std::optional<Code> CodeObjects::at(uint64_t address, const Layout& layout, RemoteMemory& memory) {
  const bool is_apart = layout.frame.instruction_scale != 0;
  const Identity identity = identity_at(address, layout, memory);
  const auto found = known_.find(address);
  if (found != known_.end() && found->second.first == identity) return found->second.second;

  const auto [name_object, file_object, table_object, first_line, bytecode_word] = identity;
  if (!has_type(address, "code", memory) || !has_type(table_object, "bytes", memory)) return std::nullopt;
  auto name = read_text(name_object, layout, memory);
  auto file = read_text(file_object, layout, memory);
  const auto table =
      memory.bytes(table_object + bytes_offset,
                   std::min(memory.get(table_object + size_offset).value_or(0), most_line_table_bytes));
  if (!name || !file || !table) return std::nullopt;

  const uint64_t start = is_apart ? bytecode_word + bytes_offset : address + layout.code.bytecode;
  const uint64_t size = is_apart ? memory.get(bytecode_word + size_offset).value_or(0) : 2 * bytecode_word;
  const Code code{ScriptModule::instance().add(
                      {std::move(*name), std::move(*file),
                       decode_lines(layout.code.line_format, *table, static_cast<uint32_t>(first_line))}),
                  {start, start + size},
                  address};
  if (found != known_.end()) by_bytecode_.erase({found->second.second.bytecode.start, address});
  if (known_.size() >= most_codes_per_thread) {
    known_.clear();
    by_bytecode_.clear();
  }
  by_bytecode_.emplace(start, address);
  known_[address] = {identity, code};
  return code;
}

}  // namespace jobwake::python
