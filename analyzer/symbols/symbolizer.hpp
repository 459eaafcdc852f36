// Names the sites of any number of recordings in one common vocabulary of functions and frames.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "analyzer/symbols/debug_reader.hpp"
#include "analyzer/symbols/names.hpp"
#include "lib/recording/recording.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/id_map.hpp"

namespace jobwake {

class Symbolizer {
 public:
  /// Without `read_dwarf` it opens no file, and knows neither lines nor inlined functions.
  explicit Symbolizer(bool read_dwarf) : read_dwarf_(read_dwarf) {}

  /// The recordings to come lie at this path, near which their binaries may be kept, and are this user's. No
  /// file is opened before this is known.
  void set_origin(const fs::path& recording, uid_t owner);

  /// For each site of the recording, a number for `locations_of`. Equal sites of different recordings get the
  /// same.
  std::vector<uint32_t> add_sites(const Recording& recording);
  /// The same for one site, which reads no more DWARF than that needs.
  uint32_t add_site(const Recording& recording, uint32_t site);

  /// The site's own function, then those inlined there.
  std::span<const uint32_t> locations_of(uint32_t site) const { return sites_[site]; }

  /// The location of something that is no code, such as "[incomplete]".
  uint32_t marker(const std::string& name) { return location_id({function_id({name})}); }

  /// The location of a place that a program's own message names.
  uint32_t named_place(const std::string& function, const std::string& file, uint32_t line) {
    return location_id({function_id(interpreted_function(function, file)), file_id(file), line});
  }

  uint32_t without_line(uint32_t location) { return location_id({names_.locations[location].function}); }

  const Names& names() const { return names_; }
  Names take_names() { return std::move(names_); }
  /// Why some modules have no names or no lines.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct KnownModule {
    Module record;
    IdMap sites;
    bool is_unreadable = false;
    std::unordered_map<std::string, uint32_t> function_ids;  ///< By symbol.
    std::unordered_map<uint64_t, SourceFrames> looked_up;    ///< By address, until the site is named.
  };

  using ModulesById = std::unordered_map<uint32_t, KnownModule*>;

  KnownModule& known(const Module& module);
  void look_up_new_sites(const Recording& recording, const ModulesById& modules);
  void look_up(KnownModule& module, const std::vector<uint64_t>& addresses);
  SourceFrames source_frames(KnownModule& module, uint64_t address);
  uint32_t function_in(KnownModule& module, const std::string& symbol, uint64_t start);
  std::vector<uint32_t> name_site(KnownModule& module, uint64_t address, uint64_t start,
                                  std::string_view symbol);
  uint32_t add_site(const Recording& recording, uint32_t site, KnownModule* module);
  uint32_t site_of(Location only);
  uint32_t site_of_marker(const Function& marker) { return site_of({function_id(marker)}); }
  uint32_t function_id(Function function);
  uint32_t file_id(const std::string& file);
  uint32_t location_id(Location location);

  bool read_dwarf_;
  fs::path binaries_;
  std::optional<DebugReader> reader_;
  Names names_;
  std::vector<std::string> problems_;
  std::vector<std::vector<uint32_t>> sites_;
  std::map<std::tuple<std::string, std::string, uint64_t>, KnownModule> modules_;
  std::unordered_map<std::string, uint32_t> function_ids_;
  std::unordered_map<std::string, uint32_t> file_ids_{{"", 0}};
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, bool>, uint32_t> location_ids_;
  IdMap marker_sites_;
};

}  // namespace jobwake
