#include "spank_plugin/collector/probes/failures/fault_circumstances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "lib/arch/machine_code.hpp"
#include "lib/causes/surroundings.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

std::vector<Circumstance> of_bus_error(const board::Moment& fault) {
  const std::optional<MappedFile> mapped = read_mapping_at(fault.tid, fault.address);
  if (!mapped || !mapped->path.starts_with('/')) return {};
  return examine_mapped_file(std::string(without_deleted_mark(mapped->path)),
                             mapped->offset + fault.address - mapped->start, fault.tid);
}

std::vector<Circumstance> of_illegal_instruction(const board::Moment& fault) {
  const auto code = RemoteMemory(fault.tid).get<std::array<uint8_t, 4>>(fault.registers[Registers::pc]);
  const std::optional<arch::Extension> extension = code ? arch::extension_of(*code) : std::nullopt;
  if (!extension) return {};
  const std::string cpus = read_if_there("/proc/cpuinfo");
  const auto value_of = [&](std::string_view key) {
    const std::string_view rest = field_text(cpus, key);
    return trim(rest.substr(rest.find(':') + 1));
  };
  // The encodings tell only the family of an instruction.
  const bool has_family = std::ranges::count(split(value_of("flags"), ' '), extension->cpu_flag) > 0;
  return {{Circumstance::Kind::foreign_instruction,
           fmt::format("{}{}", has_family ? "a later addition to " : "", extension->name),
           std::string(value_of("model name"))}};
}

}  // namespace

std::vector<Circumstance> circumstances_of(const board::Moment& fault) {
  if (fault.signal == SIGBUS && fault.signal_code == BUS_ADRERR) return of_bus_error(fault);
  if (fault.signal == SIGILL && fault.signal_code > 0) return of_illegal_instruction(fault);
  return {};
}

}  // namespace jobwake
