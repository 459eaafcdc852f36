#include "spank_plugin/collector/probes/costs/late_names.hpp"

#include "lib/sys/file.hpp"
#include "lib/sys/path_patterns.hpp"

namespace jobwake {
namespace {

void forget_if_full(auto& remembered) {
  constexpr size_t most = 4096;
  if (remembered.size() >= most) remembered.clear();
}

}  // namespace

/// A descriptor that is another file's in each round stands for many.
std::string LateNames::of_descriptor(const SeenCall& seen, const std::string& path) {
  forget_if_full(descriptors_);
  Earlier& earlier = descriptors_[{seen.process, seen.arguments[0], seen.call.operation}];
  const std::string before = std::exchange(earlier.path, path);
  if (before.empty() || path_family(before) == path_family(path)) {
    earlier.tree.clear();
    return path;
  }
  earlier.tree = common_tree(earlier.tree.empty() ? before : earlier.tree, path);
  return earlier.tree;
}

/// Only a directory counts, and only one that has been read twice.
std::string LateNames::of_memory(pid_t process, const std::string& path) {
  forget_if_full(directories_);
  forget_if_full(latest_paths_);
  const std::string before = std::exchange(latest_paths_[process], path);
  const std::string siblings = fs::path(directory_of(path)) / "*";
  const bool is_new = directories_.insert(std::hash<std::string>()(path_family(siblings))).second;
  return is_new ? common_tree(before, path) : siblings;
}

std::string LateNames::believed(const SeenCall& seen, const SeenFile& file) {
  if (file.kind == SeenFile::Kind::likely) return of_memory(seen.process, file.path);
  return file.kind == SeenFile::Kind::open ? of_descriptor(seen, file.path) : file.path;
}

}  // namespace jobwake
