// Reads the name, file and lines of the code objects that one thread runs, once for each.
#pragma once

#include <set>
#include "lib/arch/python_layouts.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake::python {

struct Code {
  ScriptModule::Known known;
  AddressRange bytecode;  ///< In the process.
  uint64_t address = 0;

  uint32_t line_at(uint64_t instruction) const;
  /// For what a frame has at `Layout::frame.instruction`.
  uint32_t line_of_frame(uint64_t place, const Layout& layout) const;
};

bool has_type(uint64_t object, std::string_view name, RemoteMemory& memory);

class CodeObjects {
 public:
  /// Empty unless there is one at the address.
  std::optional<Code> at(uint64_t address, const Layout& layout, RemoteMemory& memory);
  /// The one that `then` shows at the address, if it is known already.
  std::optional<Code> known_at(uint64_t address, const Layout& layout, RemoteMemory& then) const;
  /// The one that `then` shows at the address, if that still lives.
  std::optional<Code> still_at(uint64_t address, const Layout& layout, RemoteMemory& then, RemoteMemory& now);
  /// Before 3.11, functions that differ only in the names that they use can share their bytecode.
  bool has_twin(const Code& code) const;
  /// Of those that have been read, the one with this in its bytecode; or null.
  const Code* holding(uint64_t address) const;
  /// Drops those that have been freed. Their memory may hold other code by now, or any object.
  void forget_freed(const Layout& layout, RemoteMemory& memory);

 private:
  /// Tells a code object from a later one in its place.
  using Identity = std::array<uint64_t, 5>;

  static Identity identity_at(uint64_t address, const Layout& layout, RemoteMemory& memory);
  static bool is_alive(uint64_t address, const Identity& identity, const Layout& layout,
                       RemoteMemory& memory);

  std::unordered_map<uint64_t, std::pair<Identity, Code>> known_;
  std::set<std::pair<uint64_t, uint64_t>> by_bytecode_;  ///< Its start, and the code object.
};

}  // namespace jobwake::python
