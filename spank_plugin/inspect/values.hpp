// Reads a target's data by the types of its debug information.
#pragma once

#include "config/runtime_descriptor.hpp"
#include "spank_plugin/inspect/target.hpp"

namespace jobwake {

struct Value {
  Dwarf_Die type;
  uint64_t address = 0;
  uint64_t first_bit = 0;
  uint64_t bits = 0;  ///< Of a bitfield; else 0.
};

/// How a language spells its members and enumerators.
struct Spelling {
  std::string mangling_prefix;            ///< A length and the name follow it.
  std::vector<std::string> base_members;  ///< Patterns for members whose own members count as their parent's.

  std::string_view plain(std::string_view name) const;
};

/// As if the structure were at address 0. Looks into base classes and anonymous members too.
std::optional<Value> find_member(Dwarf_Die structure, std::string_view name, const Spelling& spelling = {});

/// What is wrong for every thread, as against the `runtime_error` of one thread's bad data.
class DescriptorError : public std::logic_error {
 public:
  DescriptorError(uint32_t at, const std::string& what) : std::logic_error(what), line(at) {}
  uint32_t line;
};

class ValueReader {
 public:
  using Path = RuntimeDescriptor::Path;
  using Name = RuntimeDescriptor::Name;

  ValueReader(Target& target, const CodeModule& module, Spelling spelling);

  Value variable(const Name& name);
  Dwarf_Die structure(const Name& name);
  Value follow(Value value, const Path& path);
  /// Of an array, or of a pointer to its start.
  Value element(Value array, uint64_t index, uint32_t line);

  /// Of an integer, an enumeration, a pointer, or a structure that only wraps one.
  uint64_t number(const Value& value, uint32_t line);
  /// Empty unless the value is of an enumeration that has a name for it.
  std::string_view enumerator(const Value& value, uint32_t line);
  /// Of a C string, a pointer with a length, an enumerator or a number.
  std::string text(const Value& value, const Path& path);

 private:
  Dwarf_Die completed(std::optional<Dwarf_Die> type, uint32_t line);
  std::string counted_text(const Value& value, uint32_t line);

  Target& target_;
  DebugTypes& types_;
  uint64_t bias_;
  Spelling spelling_;
  std::map<std::pair<const void*, const std::string*>, Value> members_;
};

}  // namespace jobwake
