// Says what can be believed of a file's name that was read only some time after its sample. By then the
// descriptor may be another file's, and the memory may hold another name, or something else.
#pragma once

#include <map>
#include <set>

#include "spank_plugin/collector/probes/costs/file_names.hpp"

namespace jobwake {

class LateNames {
 public:
  /// A path or a pattern, which is empty if nothing can be. Once in a round for each descriptor.
  std::string believed(const SeenCall& seen, const SeenFile& file);

 private:
  struct Earlier {
    std::string path;
    std::string tree;  ///< Of the latest files, while each has been another.
  };

  std::string of_descriptor(const SeenCall& seen, const std::string& path);
  std::string of_memory(pid_t process, const std::string& path);

  std::map<std::tuple<pid_t, uint64_t, FileOperation>, Earlier> descriptors_;
  std::map<pid_t, std::string> latest_paths_;
  std::set<size_t> directories_;  ///< The hashes of their families.
};

}  // namespace jobwake
