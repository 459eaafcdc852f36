// Gives each distinct call path an id, and notes the modules and function names that the paths use.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include <span>
#include "lib/frames/activity.hpp"
#include "lib/recording/recording.hpp"
#include "lib/sys/id_map.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake {

/// What to write: everything, or what has changed since the last write.
enum class Extent { everything, changes };

/// The program's call of MPI, a collective, CUDA or an OpenMP wait that a path is inside. In those a thread
/// spins to wait.
struct WaitingCall {
  uint32_t caller = 0;  ///< The path of the line that made the call.
  bool polls = false;   ///< It returns at once, and is called until it succeeds.
};

class PathTable {
 public:
  explicit PathTable(uint32_t max_paths);

  /// With `always`, a path may use a reserve beyond the limit.
  enum class Room { if_left, always };

  /// `wait` names what a blocked thread waits in, and is empty for a running one.
  /// A full table keeps only the innermost frame of a new path, under the incomplete root.
  uint32_t intern(const CallPath& path, std::string_view wait = {}, Room room = Room::if_left);

  /// With a name such as `intern` takes for a wait.
  uint32_t ended_by(uint32_t path, std::string_view wait) { return child(path, site_of_wait(wait)); }

  /// Lowers the limit to little more than what the table has, or lifts that again.
  void set_memory_short(bool is_short);

  bool overflowed() const { return overflowed_; }
  /// Whether a path was lost to the lowered limit.
  bool was_cramped() const { return was_cramped_; }
  Activity activity(uint32_t path) const { return activities_[path]; }

  uint32_t depth(uint32_t path) const { return depths_[path]; }
  uint32_t parent(uint32_t path) const { return paths_.parent(path); }
  /// The same for all paths that end in one function.
  uint64_t function_key(uint32_t path) const;
  /// Whether it leads through pthread_mutex_lock.
  bool takes_mutex(uint32_t path) const;
  std::optional<WaitingCall> waiting_call(uint32_t path) const;
  Meanings meanings(uint32_t path) const { return meanings_[path]; }
  bool passes_openmp(uint32_t path) const { return passes_openmp_[path]; }
  FrameRole role(uint32_t path) const { return roles_[paths_.sites[path]]; }
  /// The path's beginnings, from that with one frame to itself.
  std::vector<uint32_t> chain(uint32_t path) const;
  /// The path that goes on from `start` as `ends` do; empty if there is no room for it.
  std::optional<uint32_t> graft(uint32_t start, std::span<const uint32_t> ends);
  /// How many outer frames two paths share. The innermost shared one may be at different places in its
  /// function.
  uint32_t shared_depth(uint32_t a, uint32_t b) const;

  void write(Recording& recording, Extent extent);

  /// Has it recorded even if no path leads through it.
  void note_module(const Module& module);
  /// For a function of a script that had no name.
  void name_function(const Frame& frame, const std::string& name) {
    symbols_.push_back({script_module, frame.address, name});
  }

 private:
  struct Written {
    size_t modules = 0;
    size_t symbols = 0;
    uint32_t sites = 0;
    uint32_t paths = 0;
  };

  struct Descent {
    uint64_t key = 0;
    uint32_t parent = 0;
    uint32_t path = 0;
  };

  uint32_t site_of(const Frame& frame, uint32_t limit);
  void describe_next_site(FrameRole role, Meanings meanings = {});
  uint32_t add_script_site(const Frame& frame);
  uint32_t site_of_wait(std::string_view wait);
  uint32_t child(uint32_t parent, uint32_t site);

  uint32_t max_paths_;
  uint32_t limit_;
  bool overflowed_ = false;
  bool was_cramped_ = false;

  std::vector<Module> modules_;
  std::vector<Symbol> symbols_;
  Sites sites_;
  Paths paths_;
  Written written_;

  std::vector<FrameRole> roles_;
  std::vector<Meanings> site_meanings_;
  std::set<uint32_t> polling_sites_;
  std::set<uint32_t> mutex_sites_;
  std::vector<Activity> activities_;
  std::vector<Meanings> meanings_;
  std::vector<uint16_t> depths_;
  std::vector<bool> passes_openmp_{false, false};
  IdMap site_ids_;
  IdMap path_ids_;
  std::vector<Descent> latest_;
  std::map<std::string, uint32_t, std::less<>> wait_sites_;
  std::set<uint32_t> noted_modules_;
  std::set<uint64_t> noted_functions_;
};

}  // namespace jobwake
