// The records that hold call paths and the time spent in them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

/// Its only site, `unknown_site`, stands for any address outside the mapped files.
constexpr uint32_t unknown_module = 0;
/// Its sites end the paths of blocked threads. Their symbols name the system call.
constexpr uint32_t wait_module = 1;
/// The one symbol of `wait_module` that is no system call. It stands for the middle of a very deep stack.
constexpr std::string_view omitted_frames_marker = "[frames omitted]";
constexpr uint32_t first_file_module = 2;
/// Its symbols are interpreted functions, and the offset of each of its sites is a line.
constexpr uint32_t script_module = 65535;
/// A site of that module without a symbol is code that was compiled at run time, and that nothing has named.
constexpr std::string_view nameless_code_marker = "[code without a file]";

struct Module {
  uint32_t id = 0;
  std::string path;
  std::string build_id;
  uint64_t size_bytes = 0;    ///< With `modified_ns`, identifies a file that has no build id.
  uint64_t modified_ns = 0;   ///< Zero if the file could not be read; its addresses are then file offsets.
  bool in_container = false;  ///< Outside of the job, its path leads to no such file.

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.path);
    field(3, self.build_id);
    field(4, self.size_bytes);
    field(5, self.modified_ns);
    field(6, self.in_container);
  }
};

struct Symbol {
  uint32_t module = 0;
  uint64_t start = 0;
  std::string name;  ///< Not demangled.
  std::string file;  ///< Of the source, in `script_module` only.

  static void fields(auto& self, auto&& field) {
    field(1, self.module);
    field(2, self.start);
    field(3, self.name);
    field(4, self.file);
  }
};

constexpr uint32_t unknown_site = 0;

/// Places in the code, by column; row i has the id `first + i`. A caller's address lies inside its call
/// instruction.
struct Sites {
  uint32_t first = 0;
  std::vector<uint32_t> modules;
  std::vector<uint64_t> addresses;  ///< As in the ELF file, without the load bias.
  std::vector<uint32_t> offsets;    ///< From the start of the function; 0 if its bounds are unknown.

  uint32_t size() const { return static_cast<uint32_t>(modules.size()); }
  uint32_t add(uint32_t module, uint64_t address, uint32_t offset) {
    modules.push_back(module);
    addresses.push_back(address);
    offsets.push_back(offset);
    return size() - 1;
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.first);
    field(2, self.modules);
    field(3, self.addresses);
    field(4, self.offsets);
  }
};

/// The root of the paths that reach their thread's entry point.
constexpr uint32_t complete_root = 0;
/// The root of the paths whose outer frames are unknown.
constexpr uint32_t incomplete_root = 1;
constexpr uint32_t first_path = 2;
constexpr uint32_t max_path_depth = 1024;

/// The tree of call paths, by column; row i has the id `first + i`. A parent comes before its children.
struct Paths {
  uint32_t first = 0;
  std::vector<uint32_t> parent_distances;  ///< The path's id less its parent's; 0 for a root.
  std::vector<uint32_t> sites;

  uint32_t size() const { return static_cast<uint32_t>(sites.size()); }
  uint32_t parent(uint32_t path) const { return path - parent_distances[path]; }
  uint32_t add(uint32_t parent, uint32_t site) {
    parent_distances.push_back(size() - parent);
    sites.push_back(site);
    return size() - 1;
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.first);
    field(2, self.parent_distances);
    field(3, self.sites);
  }
};

/// Running totals by path, as two columns.
struct PathAmounts {
  std::vector<uint32_t> paths;
  std::vector<uint64_t> amounts;

  size_t size() const { return paths.size(); }
  void add(uint32_t path, uint64_t amount) {
    paths.push_back(path);
    amounts.push_back(amount);
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.paths);
    field(2, self.amounts);
  }
};

struct ThreadWeights {
  uint32_t thread = 0;
  PathAmounts samples;
  PathAmounts blocked_us;

  static void fields(auto& self, auto&& field) {
    field(1, self.thread);
    field(2, self.samples);
    field(3, self.blocked_us);
  }
};

constexpr uint32_t history_length = 8;

/// One of the latest paths of a thread.
struct Sighting {
  uint32_t thread = 0;
  uint32_t serial = 0;  ///< Counts the thread's sightings; only the last `history_length` are kept.
  uint32_t path = 0;
  uint64_t seen_us = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.thread);
    field(2, self.serial);
    field(3, self.path);
    field(4, self.seen_us);
    // Number 5 stays unused, because older files have a list of times there.
  }
};

constexpr uint32_t max_timeline_buckets = 128;

struct TimelineBucket {
  std::vector<uint64_t> activity_ms;  ///< Indexed by `Activity`, summed over the rank's threads.
  uint64_t rss_kib = 0;               ///< The highest seen, summed over the rank's processes.
  uint32_t path = 0;                  ///< The path that dominated, if one did.

  static void fields(auto& self, auto&& field) {
    field(1, self.activity_ms);
    field(2, self.rss_kib);
    field(3, self.path);
  }
};

/// A rank's course over time. The buckets double in width whenever the step outgrows them.
struct Timeline {
  uint32_t rank = 0;
  uint64_t bucket_us = 0;
  uint32_t first = 0;  ///< The index of `buckets[0]`.
  std::vector<TimelineBucket> buckets;

  static void fields(auto& self, auto&& field) {
    field(1, self.rank);
    field(2, self.bucket_us);
    field(3, self.first);
    field(4, self.buckets);
  }
};

}  // namespace jobwake
