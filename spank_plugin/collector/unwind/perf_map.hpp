// Names the code without a file that one program is sampled in, from the map that its runtime may write for
// perf.
//
// A JVM writes that only at its exit. So each such place first gets a nameless function of its own.
#pragma once

#include <map>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake {

class PerfMap {
 public:
  /// No map that was last written before `started` can be this program's.
  PerfMap(pid_t process, Instant started);

  Frame frame_at(uint64_t address);

  struct Named {
    Frame frame;
    std::string name;
  };
  /// For the places that are nameless so far. Reads nothing unless the map or the places have changed.
  std::vector<Named> find_names();

 private:
  /// The process's /tmp, which may be its own and outlive it only by this.
  Fd directory_;
  std::string file_name_;
  Instant started_;
  std::map<uint64_t, Frame> frames_;    ///< By the address of each place.
  std::map<uint64_t, Frame> nameless_;  ///< By the first address that was sampled in it.
  bool has_new_places_ = false;
  uint64_t read_version_ns_ = 0;
};

struct PerfMapLine {
  AddressRange range;
  std::string_view name;
};
/// "START SIZE NAME", with the numbers in hexadecimal.
std::optional<PerfMapLine> parse_perf_map_line(std::string_view line);

}  // namespace jobwake
