#include "spank_plugin/inspect/values.hpp"

#include <dwarf.h>

#include "config/policy.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_text_bytes = 128;
constexpr int max_nesting = 8;

int tag_of(Dwarf_Die entry) { return dwarf_tag(&entry); }
bool is_pointer(Dwarf_Die type) {
  return tag_of(type) == DW_TAG_pointer_type || tag_of(type) == DW_TAG_reference_type;
}

uint64_t size_of(Dwarf_Die type) {
  Dwarf_Word size = 0;
  return is_pointer(type) ? sizeof(uint64_t) : dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

std::vector<Dwarf_Die> children_of(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  for (int status = dwarf_child(&entry, &entry); status == 0; status = dwarf_siblingof(&entry, &entry))
    children.push_back(entry);
  return children;
}

/// With their names, and at their offsets.
std::vector<std::pair<std::string_view, Value>> members_of(Dwarf_Die structure) {
  std::vector<std::pair<std::string_view, Value>> members;
  for (const Dwarf_Die& entry : children_of(structure)) {
    const auto type =
        tag_of(entry) == DW_TAG_member || tag_of(entry) == DW_TAG_inheritance ? type_of(entry) : std::nullopt;
    if (!type) continue;
    const uint64_t bits = number_attribute(entry, DW_AT_bit_size).value_or(0);
    uint64_t position = 8 * number_attribute(entry, DW_AT_data_member_location).value_or(0) +
                        number_attribute(entry, DW_AT_data_bit_offset).value_or(0);
    // DWARF 4 counts from the most significant bit of the storage unit.
    if (const auto from_top = number_attribute(entry, DW_AT_bit_offset))
      position += 8 * number_attribute(entry, DW_AT_byte_size).value_or(size_of(*type)) - *from_top - bits;
    members.emplace_back(name_of(entry), Value{*type, position / 8, position % 8, bits});
  }
  return members;
}

std::optional<Value> find_nested(Dwarf_Die structure, std::string_view name, const Spelling& spelling,
                                 int depth) {
  const auto members = members_of(structure);
  for (const auto& [own_name, member] : members) {
    if (spelling.plain(own_name) == name) return member;
  }
  for (const auto& [own_name, member] : members) {
    const bool is_base = own_name.empty() || matches_any(spelling.base_members, spelling.plain(own_name));
    auto found =
        is_base && depth < max_nesting ? find_nested(member.type, name, spelling, depth + 1) : std::nullopt;
    if (found) {
      found->address += member.address;
      return found;
    }
  }
  return std::nullopt;
}

/// Those that take up room, where they are.
std::vector<Value> parts_of(const Value& whole) {
  std::vector<Value> parts;
  for (auto [name, member] : members_of(whole.type)) {
    member.address += whole.address;
    if (size_of(member.type) > 0) parts.push_back(member);
  }
  return parts;
}

}  // namespace

std::string_view Spelling::plain(std::string_view name) const {
  if (mangling_prefix.empty() || !name.starts_with(mangling_prefix)) return name;
  const std::string_view rest = name.substr(mangling_prefix.size());
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  const auto length = parse_number<size_t>(rest.substr(0, digits));
  return length ? rest.substr(digits, *length) : name;
}

std::optional<Value> find_member(Dwarf_Die structure, std::string_view name, const Spelling& spelling) {
  return find_nested(structure, name, spelling, 0);
}

ValueReader::ValueReader(Target& target, const CodeModule& module, Spelling spelling)
    : target_(target),
      types_(target.types_of(module.record())),
      bias_(target.space().bias_of(module)),
      spelling_(std::move(spelling)) {}

Value ValueReader::variable(const Name& name) {
  const auto entry = types_.variable(name.text);
  const auto address = entry ? types_.address_of(*entry) : std::nullopt;
  if (!address) throw DescriptorError(name.line, "the debug information has no variable " + name.text);
  return {completed(type_of(*entry), name.line), *address + bias_};
}

Dwarf_Die ValueReader::structure(const Name& name) {
  const auto type = types_.structure(name.text);
  if (!type) throw DescriptorError(name.line, "the debug information has no structure " + name.text);
  return *type;
}

Dwarf_Die ValueReader::completed(std::optional<Dwarf_Die> type, uint32_t line) {
  if (!type)
    throw DescriptorError(line, "a pointer here does not say what it points to; a walk can give its `type`");
  return dwarf_hasattr(&*type, DW_AT_declaration) ? structure({std::string(name_of(*type)), line}) : *type;
}

Value ValueReader::follow(Value value, const Path& path) {
  for (const std::string& name : path.members) {
    if (is_pointer(value.type)) value = element(value, 0, path.line);
    auto known = members_.find({value.type.addr, &name});
    if (known == members_.end()) {
      const auto member = find_member(value.type, name, spelling_);
      if (!member)
        throw DescriptorError(path.line,
                              fmt::format("the type '{}' has no member '{}'", name_of(value.type), name));
      known = members_.emplace(std::pair(value.type.addr, &name), *member).first;
    }
    const uint64_t start = value.address;
    value = known->second;
    value.address += start;
  }
  return value;
}

Value ValueReader::element(Value array, uint64_t index, uint32_t line) {
  if (!is_pointer(array.type) && tag_of(array.type) != DW_TAG_array_type)
    throw DescriptorError(line, "this is neither an array nor a pointer");
  const Dwarf_Die type = completed(type_of(array.type), line);
  const uint64_t size = size_of(type);
  if (is_pointer(array.type)) return {type, target_.read(array.address) + index * size};
  if (size == 0 || index >= size_of(array.type) / size) fail("the index {} lies outside of its array", index);
  return {type, array.address + index * size};
}

uint64_t ValueReader::number(const Value& value, uint32_t line) {
  Value inner = value;
  for (int depth = 0; tag_of(inner.type) == DW_TAG_structure_type && depth < max_nesting; ++depth) {
    const std::vector<Value> parts = parts_of(inner);
    if (parts.size() != 1) break;
    inner = parts.front();
  }
  const uint64_t bits = inner.bits ? inner.bits : 8 * size_of(inner.type);
  const bool is_number = tag_of(inner.type) == DW_TAG_base_type ||
                         tag_of(inner.type) == DW_TAG_enumeration_type || is_pointer(inner.type);
  if (!is_number || bits == 0 || bits > 64 - inner.first_bit)
    throw DescriptorError(line, "this member is neither a number nor a pointer");
  uint64_t word = 0;
  if (!target_.memory().read(
          inner.address, std::as_writable_bytes(std::span(&word, 1)).first((inner.first_bit + bits + 7) / 8)))
    Target::fail_to_read(inner.address);
  word <<= 64 - inner.first_bit - bits;
  const bool is_signed = number_attribute(inner.type, DW_AT_encoding) == uint64_t{DW_ATE_signed};
  return is_signed ? static_cast<int64_t>(word) >> (64 - bits) : word >> (64 - bits);
}

std::string_view ValueReader::enumerator(const Value& value, uint32_t line) {
  if (tag_of(value.type) != DW_TAG_enumeration_type) return "";
  const uint64_t wanted = number(value, line);
  for (const Dwarf_Die& entry : children_of(value.type)) {
    if (number_attribute(entry, DW_AT_const_value) == wanted) return spelling_.plain(name_of(entry));
  }
  return "";
}

std::string ValueReader::counted_text(const Value& value, uint32_t line) {
  const std::vector<Value> parts = parts_of(value);
  const uint64_t start = number(parts[0], line);
  const auto bytes =
      target_.memory().bytes(start, std::min<uint64_t>(number(parts[1], line), max_text_bytes));
  if (!bytes) Target::fail_to_read(start);
  return *bytes;
}

std::string ValueReader::text(const Value& value, const Path& path) {
  if (tag_of(value.type) == DW_TAG_enumeration_type) {
    const std::string_view name = enumerator(value, path.line);
    if (name.empty()) fail("{} has the unknown value {}", join(path.members, "."), number(value, path.line));
    return std::string(name);
  }
  if (const std::vector<Value> parts = parts_of(value); parts.size() == 2 && is_pointer(parts[0].type))
    return counted_text(value, path.line);
  const auto letter = type_of(value.type);
  if (letter && tag_of(*letter) == DW_TAG_base_type && size_of(*letter) == 1) {
    const bool is_array = !is_pointer(value.type);
    const uint64_t start = is_array ? value.address : target_.read(value.address);
    const auto letters = target_.memory().text(
        start, is_array ? std::min(size_of(value.type), max_text_bytes) : max_text_bytes);
    if (!letters) Target::fail_to_read(start);
    return *letters;
  }
  const uint64_t word = number(value, path.line);
  return is_pointer(value.type) ? fmt::format("{:#x}", word) : std::to_string(static_cast<int64_t>(word));
}

}  // namespace jobwake
