#include "spank_plugin/collector/unwind/jit_code.hpp"

#include <elf.h>
#include <atomic>
#include <cstring>

#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

namespace {

/// For all processes of the step.
constexpr uint64_t most_jit_bytes = uint64_t{32} << 20;
constexpr size_t most_new_objects = 10'000;
/// Of the objects that some process still has.
std::atomic<uint64_t> jit_bytes = 0;

/// In `struct jit_descriptor`.
constexpr uint64_t first_entry_offset = 16;

/// `struct jit_code_entry`.
struct JitEntry {
  uint64_t next, previous, object, size;
};

template <class T>
std::optional<T> read_remote(pid_t process, uint64_t address) {
  T value{};
  const size_t size = read_process_memory(process, address, std::as_writable_bytes(std::span(&value, 1)));
  return size == sizeof value ? std::optional(value) : std::nullopt;
}

/// Empty unless it lies within the object, aligned.
template <class Entry>
std::span<Entry> table_in(std::string& object, uint64_t offset, uint64_t count) {
  if (offset % alignof(Entry) != 0 || offset > object.size() ||
      count > (object.size() - offset) / sizeof(Entry))
    return {};
  return {reinterpret_cast<Entry*>(object.data() + offset), count};
}

/// The announced object has only the addresses of its sections. Its code and unwind tables are relocated
/// where they were loaded, and its symbols not at all.
void link_as_loaded(std::string& object, pid_t process) {
  const std::span<Elf64_Ehdr> header = table_in<Elf64_Ehdr>(object, 0, 1);
  if (header.empty() || header[0].e_type != ET_REL) return;
  const std::span<Elf64_Shdr> table = table_in<Elf64_Shdr>(object, header[0].e_shoff, header[0].e_shnum);
  const std::vector<Elf64_Shdr> sections(table.begin(), table.end());
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_addr != 0 && section.sh_type != SHT_NOBITS && !(section.sh_flags & SHF_WRITE))
      read_process_memory(process, section.sh_addr,
                          table_in<std::byte>(object, section.sh_offset, section.sh_size));
    if (section.sh_type != SHT_SYMTAB) continue;
    for (Elf64_Sym& symbol :
         table_in<Elf64_Sym>(object, section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      if (symbol.st_shndx < sections.size()) symbol.st_value += sections[symbol.st_shndx].sh_addr;
    }
  }
}

void add_object(pid_t process, const JitEntry& entry, std::vector<Mapping>& mappings) {
  if (JitCode::is_full() || entry.size > most_jit_bytes / 2) return;
  std::string object(entry.size, '\0');
  if (read_process_memory(process, entry.object, std::as_writable_bytes(std::span(object))) != entry.size)
    return;
  link_as_loaded(object, process);
  std::optional<ElfFile> file = ElfFile::of_object(std::move(object));
  if (!file) return;
  const std::vector<GElf_Phdr> segments = file->code_segments();
  jit_bytes += entry.size;
  const auto release = [size = entry.size](const CodeModule* gone) {
    jit_bytes -= size;
    delete gone;
  };
  const std::shared_ptr<CodeModule> module(new CodeModule({.id = jit_module}, std::move(file)), release);
  for (const GElf_Phdr& segment : segments)
    mappings.push_back({segment.p_vaddr, segment.p_vaddr + segment.p_filesz, 0, module});
}

/// The last part of a name in C++'s mangling, without the tags and types that numba adds.
std::string_view numbas_name(std::string_view symbol) {
  std::string_view name = symbol;
  for (std::string_view rest = symbol.substr(std::strlen("_ZN"));;) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const size_t size = parse_number<uint16_t>(rest.substr(0, digits)).value_or(0);
    if (size == 0 || digits + size > rest.size()) return name;
    name = rest.substr(digits, size);
    rest.remove_prefix(digits + size);
  }
}

/// Both compilers also make an entry that unpacks the arguments, and may inline the function into it.
std::string name_in_program(std::string_view symbol) {
  const char* mark = starts_with_any(symbol, {"_ZN7cpython", "jfptr_"}) ? " [entry]" : "";
  if (symbol.starts_with("_ZN")) return std::string(numbas_name(symbol)) + mark;
  // As in julia_NAME_123.
  const size_t start = symbol.find('_') + 1;
  const size_t end = symbol.rfind('_');
  const bool is_julias = starts_with_any(symbol, {"julia_", "japi1_", "japi3_", "jfptr_"}) && start < end;
  return std::string(is_julias ? symbol.substr(start, end - start) : symbol) + mark;
}

}  // namespace

bool JitCode::is_full() { return jit_bytes > most_jit_bytes; }

void JitCode::consider(const Mapping& mapping) {
  if (const auto list = mapping.module ? mapping.module->jit_list() : std::nullopt)
    latest_objects_.try_emplace(*list + mapping.bias);
}

std::vector<Mapping> JitCode::take_new(pid_t process) {
  std::vector<Mapping> added;
  for (auto& [list, latest_object] : latest_objects_) {
    // New ones are put at the head.
    std::vector<JitEntry> entries;
    uint64_t next = read_remote<uint64_t>(process, list + first_entry_offset).value_or(0);
    while (next != 0 && entries.size() < most_new_objects) {
      const std::optional<JitEntry> entry = read_remote<JitEntry>(process, next);
      if (!entry || entry->object == latest_object) break;
      next = entries.emplace_back(*entry).next;
    }
    if (!entries.empty()) latest_object = entries.front().object;
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) add_object(process, *entry, added);
  }
  mappings_.insert(mappings_.end(), added.begin(), added.end());
  return added;
}

Frame named_if_jit(const Frame& frame) {
  if (!frame.module || frame.module->record().id != jit_module) return frame;
  const std::optional<ElfFunction> function = frame.module->function_at(frame.address);
  if (!function || function->symbol.empty()) return {};
  ScriptModule& scripts = ScriptModule::instance();
  return scripts.frame(scripts.add({name_in_program(function->symbol)}), 0);
}

}  // namespace jobwake
