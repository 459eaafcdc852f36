#include "analyzer/symbols/debug_info.hpp"

#include <dwarf.h>

#include <algorithm>

#include "analyzer/symbols/build_flags.hpp"
#include "lib/debug_files/linked_files.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

constexpr int max_nesting = 256;

const char* text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                          : std::nullopt;
}

std::string symbol_of(Dwarf_Die& die) {
  const char* mangled = text_attribute(die, DW_AT_linkage_name);
  const char* plain = text_attribute(die, DW_AT_name);
  // A C function's linkage name is an alias such as __GI___libc_read.
  const bool use_mangled = mangled && (!plain || std::string_view(mangled).starts_with("_Z") ||
                                       std::string_view(mangled).find("_MOD_") != std::string::npos);
  if (use_mangled) return bounded_name(mangled, max_symbol_bytes);
  return plain ? bounded_name(plain) : "";
}

std::string full_path(Dwarf_Die& unit, const char* file) {
  if (!file) return "";
  const char* directory = text_attribute(unit, DW_AT_comp_dir);
  const fs::path path = directory && *directory == '/' ? fs::path(directory) / file : fs::path(file);
  return bounded_name(path.lexically_normal().native());
}

std::string source_if_unoptimized(Dwarf_Die& function) {
  Dwarf_Die unit;
  const char* producer =
      dwarf_diecu(&function, &unit, nullptr, nullptr) ? text_attribute(unit, DW_AT_producer) : nullptr;
  return producer && was_built_without_optimization(producer)
             ? full_path(unit, text_attribute(unit, DW_AT_name))
             : "";
}

/// Moves to the child that holds the address, if there is one.
bool enter_scope(Dwarf_Die& scope, uint64_t address) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) == 1) {
      scope = child;
      return true;
    }
  }
  return false;
}

void set_call_site(Dwarf_Die& unit, Dwarf_Die& inlined, SourceFrame& caller) {
  Dwarf_Files* files = nullptr;
  const auto index = number_attribute(inlined, DW_AT_call_file);
  if (!index || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return;
  caller.file = full_path(unit, dwarf_filesrc(files, *index, nullptr, nullptr));
  caller.line = static_cast<uint32_t>(number_attribute(inlined, DW_AT_call_line).value_or(0));
}

}  // namespace

DebugInfo::DebugInfo(const Module& module, const fs::path& kept_binaries, uid_t owner)
    : owner_(owner), files_(open_module_files(module, kept_binaries, owner)) {
  // libdw finds a unit only through .debug_aranges, which clang does not write.
  Dwarf_Die unit;
  for (Dwarf_CU* each = nullptr;
       files_.dwarf && dwarf_get_units(files_.dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
    add_ranges(unit, units_);
  }
  sort(units_);
}

void DebugInfo::add_ranges(Dwarf_Die die, Scopes& scopes) {
  Dwarf_Addr base = 0;
  AddressRange range;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0;) {
    // The linker leaves the code that it discards at address 0.
    if (range.start != 0 && range.start < range.end) scopes.push_back({range, die});
  }
}

void DebugInfo::add_functions(Dwarf_Die parent, int depth, Scopes& scopes) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram) add_ranges(child, scopes);
    // Lambdas, OpenMP regions and Fortran's internal procedures lie inside other functions.
    const bool local_type = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                            dwarf_tag(&parent) != DW_TAG_namespace && depth > 0;
    const bool may_hold_functions = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                                    tag == DW_TAG_namespace || tag == DW_TAG_module || local_type;
    if (may_hold_functions && depth < max_nesting) add_functions(child, depth + 1, scopes);
  }
}

void DebugInfo::sort(Scopes& scopes) {
  std::ranges::stable_sort(scopes, [](const Scope& a, const Scope& b) { return a.start < b.start; });
}

const DebugInfo::Scope* DebugInfo::find(const Scopes& scopes, uint64_t address) {
  const Scope* scope = last_starting_by(scopes, address);
  return scope && scope->contains(address) ? scope : nullptr;
}

const DebugInfo::Scopes& DebugInfo::functions_of(Dwarf_Die unit) {
  const auto [entry, is_new] = functions_by_unit_.try_emplace(dwarf_dieoffset(&unit));
  if (is_new) {
    add_functions(unit_with_functions(unit, files_.dwarf_path, owner_), 0, entry->second);
    sort(entry->second);
  }
  return entry->second;
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) {
  address += files_.shift;
  const Scope* found_unit = find(units_, address);
  if (!found_unit) return {};
  Dwarf_Die unit = found_unit->die;

  std::vector<SourceFrame> frames(1);
  if (const Scope* function = find(functions_of(unit), address)) {
    Dwarf_Die scope = function->die;
    frames.back().symbol = symbol_of(scope);
    if (int declared = 0; dwarf_decl_line(&scope, &declared) == 0) frames.back().declared_line = declared;
    frames.back().unoptimized_unit = source_if_unoptimized(scope);
    for (int depth = 0; depth < max_nesting && enter_scope(scope, address); ++depth) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      set_call_site(unit, scope, frames.back());
      frames.push_back({symbol_of(scope)});
    }
  }
  int number = 0;
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
      line && dwarf_lineno(line, &number) == 0 && number > 0) {
    frames.back().file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
    frames.back().line = number;
  }
  return frames;
}

}  // namespace jobwake
