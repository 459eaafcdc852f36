#include "spank_plugin/inspect/debug_types.hpp"

#include <dwarf.h>
#include <cstring>

namespace jobwake {
namespace {

bool is_structure(Dwarf_Die entry) {
  const int tag = dwarf_tag(&entry);
  return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) &&
         !dwarf_hasattr(&entry, DW_AT_declaration);
}

}  // namespace

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return type;
}

std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

std::string_view name_of(Dwarf_Die entry) {
  const char* name = dwarf_diename(&entry);
  return name ? name : "";
}

bool DebugTypes::index_next_unit() {
  Dwarf_Die entry;
  all_indexed_ = all_indexed_ || !files_.dwarf ||
                 dwarf_get_units(files_.dwarf, unit_, &unit_, nullptr, nullptr, &entry, nullptr) != 0;
  if (all_indexed_) return false;
  for (int status = dwarf_child(&entry, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    Index* index = is_structure(entry)                                               ? &structures_
                   : tag == DW_TAG_typedef                                           ? &typedefs_
                   : tag == DW_TAG_variable && dwarf_hasattr(&entry, DW_AT_location) ? &variables_
                                                                                     : nullptr;
    if (index) index->try_emplace(name_of(entry), entry);
  }
  return true;
}

std::optional<Dwarf_Die> DebugTypes::structure(std::string_view name) {
  do {
    if (const auto found = structures_.find(name); found != structures_.end()) return found->second;
    const auto alias = typedefs_.find(name);
    const auto type = alias == typedefs_.end() ? std::nullopt : type_of(alias->second);
    if (type && is_structure(*type)) return type;
    if (type && structures_.contains(name_of(*type))) return structures_[name_of(*type)];
  } while (index_next_unit());
  return std::nullopt;
}

std::optional<Dwarf_Die> DebugTypes::variable(std::string_view name) {
  while (!variables_.contains(name)) {
    if (!index_next_unit()) return std::nullopt;
  }
  return variables_[name];
}

std::optional<uint64_t> DebugTypes::address_of(Dwarf_Die variable) const {
  Dwarf_Attribute location;
  Dwarf_Block block{};
  Dwarf_Addr address = 0;
  // libdw refuses to parse it in the form that Go gives it.
  if (dwarf_formblock(dwarf_attr(&variable, DW_AT_location, &location), &block) != 0) return std::nullopt;
  if (block.length == 1 + sizeof address && block.data[0] == DW_OP_addr) {
    std::memcpy(&address, block.data + 1, sizeof address);
    return address - files_.shift;
  }
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  Dwarf_Attribute indexed;
  if (dwarf_getlocation(&location, &steps, &count) != 0 || count != 1 ||
      dwarf_getlocation_attr(&location, steps, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0)
    return std::nullopt;
  return address - files_.shift;
}

}  // namespace jobwake
