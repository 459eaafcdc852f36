#include "analyzer/symbols/symbolizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/symbols/demangle.hpp"
#include "lib/frames/mpi_calls.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

const Symbol& symbol_at(const Recording& recording, uint32_t module, uint64_t start) {
  const auto found = std::ranges::partition_point(recording.symbols, [&](const Symbol& each) {
    return std::pair(each.module, each.start) < std::pair(module, start);
  });
  const bool exists = found != recording.symbols.end() && found->module == module && found->start == start;
  static const Symbol none;
  return exists ? *found : none;
}

Function marker_named(std::string_view symbol) {
  if (symbol == omitted_frames_marker) return {.name = std::string(symbol), .role = FrameRole::system};
  return wait_marker(symbol);
}

}  // namespace

uint32_t Symbolizer::function_id(Function function) {
  function.name = bounded_name(function.name);
  const auto [entry, is_new] =
      function_ids_.try_emplace(function.name + '\0' + function.module, names_.functions.size());
  if (is_new) names_.functions.push_back(std::move(function));
  return entry->second;
}

uint32_t Symbolizer::file_id(const std::string& file) {
  const auto [entry, is_new] = file_ids_.try_emplace(file, names_.files.size());
  if (is_new) names_.files.push_back(file);
  return entry->second;
}

uint32_t Symbolizer::location_id(Location location) {
  const auto [entry, is_new] = location_ids_.try_emplace(
      {location.function, location.file, location.line, location.inlined}, names_.locations.size());
  if (is_new) names_.locations.push_back(location);
  return entry->second;
}

Symbolizer::KnownModule& Symbolizer::known(const Module& module) {
  // Each node's copy of a file has its own time.
  const uint64_t version = module.build_id.empty() ? module.modified_ns : 0;
  const auto [entry, is_new] = modules_.try_emplace({module.path, module.build_id, version});
  if (is_new) {
    entry->second.record = module;
    if (module.modified_ns == 0 && module.path != "[vdso]") {
      problems_.push_back(
          fmt::format("{} could not be read while the job ran, so its functions have no names and no callers",
                      module.path));
    }
  }
  return entry->second;
}

void Symbolizer::set_origin(const fs::path& recording, uid_t owner) {
  if (!read_dwarf_) return;
  // What comes straight from a node has no place in a store.
  if (recording.has_parent_path()) binaries_ = binaries_directory_of(fs::absolute(recording));
  if (!reader_ || reader_->owner() != owner) reader_.emplace(owner);
}

void Symbolizer::look_up(KnownModule& module, const std::vector<uint64_t>& addresses) {
  if (!reader_ || module.is_unreadable || module.record.modified_ns == 0 || addresses.empty()) return;
  try {
    std::vector<SourceFrames> frames = reader_->frames_at(module.record, binaries_, addresses);
    for (size_t i = 0; i < addresses.size(); ++i) module.looked_up[addresses[i]] = std::move(frames[i]);
  } catch (const std::runtime_error& error) {
    module.is_unreadable = true;
    problems_.push_back(fmt::format("no source lines: {}", error.what()));
  }
}

SourceFrames Symbolizer::source_frames(KnownModule& module, uint64_t address) {
  if (!module.looked_up.contains(address)) look_up(module, {address});
  auto found = module.looked_up.extract(address);
  return found ? std::move(found.mapped()) : SourceFrames();
}

uint32_t Symbolizer::function_in(KnownModule& module, const std::string& symbol, uint64_t start) {
  const std::string& path = module.record.path;
  if (symbol.empty())
    return function_id(compiled_function(fmt::format("{}+{:#x}", base_name(path), start), symbol, path));
  const auto [entry, is_new] = module.function_ids.try_emplace(symbol);
  if (is_new) entry->second = function_id(compiled_function(demangle(symbol), symbol, path));
  return entry->second;
}

std::vector<uint32_t> Symbolizer::name_site(KnownModule& module, uint64_t address, uint64_t start,
                                            std::string_view symbol) {
  std::vector<SourceFrame> frames = source_frames(module, address);
  if (frames.empty()) frames.emplace_back();
  // Where a compiler has split a function and put it together again, DWARF shows it inlined into itself.
  if (frames.size() > 1 && frames[0].symbol == frames[1].symbol && frames[0].line == frames[0].declared_line)
    frames.erase(frames.begin());
  if (!symbol.empty()) frames.front().symbol = public_name_of(symbol);

  std::vector<uint32_t> locations;
  for (const SourceFrame& frame : frames) {
    const bool inlined = !locations.empty();
    const uint32_t function = function_in(module, frame.symbol, start);
    locations.push_back(location_id(
        {function, file_id(frame.file), frame.line, inlined, file_id(frames.front().unoptimized_unit)}));
  }
  return locations;
}

uint32_t Symbolizer::site_of(Location only) {
  const uint32_t location = location_id(only);
  return marker_sites_.intern(location, [&] {
    sites_.push_back({location});
    return sites_.size() - 1;
  });
}

uint32_t Symbolizer::add_site(const Recording& recording, uint32_t site, KnownModule* module) {
  const uint32_t module_id = recording.sites.modules[site];
  const uint64_t address = recording.sites.addresses[site];
  if (module_id == wait_module)
    return site_of_marker(marker_named(symbol_at(recording, wait_module, address).name));
  if (module_id == script_module) {
    const uint32_t line = recording.sites.offsets[site];
    const Symbol& symbol = symbol_at(recording, script_module, address - line);
    if (symbol.name.empty()) return site_of_marker({std::string(nameless_code_marker)});
    const Function function = interpreted_function(symbol.name, symbol.file);
    return site_of({function_id(function), file_id(line == 0 ? "" : symbol.file), line});
  }
  if (!module) return site_of_marker({"[unknown]"});
  return module->sites.intern(address, [&] {
    const uint64_t start = address - recording.sites.offsets[site];
    sites_.push_back(name_site(*module, address, start, symbol_at(recording, module_id, start).name));
    return sites_.size() - 1;
  });
}

uint32_t Symbolizer::add_site(const Recording& recording, uint32_t site) {
  const uint32_t id = recording.sites.modules[site];
  const auto module =
      std::ranges::partition_point(recording.modules, [&](const Module& each) { return each.id < id; });
  return add_site(recording, site,
                  module != recording.modules.end() && module->id == id ? &known(*module) : nullptr);
}

/// One question for each module costs far less than one for each site.
void Symbolizer::look_up_new_sites(const Recording& recording, const ModulesById& modules) {
  std::map<uint32_t, std::vector<uint64_t>> addresses;
  for (uint32_t site = 0; site < recording.sites.size(); ++site) {
    const auto module = modules.find(recording.sites.modules[site]);
    const uint64_t address = recording.sites.addresses[site];
    if (module != modules.end() && !module->second->sites.find(address))
      addresses[module->first].push_back(address);
  }
  for (const auto& [id, of_module] : addresses) look_up(*modules.at(id), of_module);
}

std::vector<uint32_t> Symbolizer::add_sites(const Recording& recording) {
  ModulesById modules;
  for (const Module& module : recording.modules) modules[module.id] = &known(module);
  if (reader_) look_up_new_sites(recording, modules);
  std::vector<uint32_t> numbers(recording.sites.size());
  for (uint32_t site = 0; site < numbers.size(); ++site) {
    numbers[site] = add_site(recording, site, modules[recording.sites.modules[site]]);
  }
  return numbers;
}

}  // namespace jobwake
