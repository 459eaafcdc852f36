#include "analyzer/gpu/job_code.hpp"

#include <algorithm>

#include "lib/gpu_code/entry.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/named_file.hpp"

namespace jobwake {

std::string JobCubin::read() const {
  if (!is_content_id(kept.id)) fail("its name in the recording is damaged");
  constexpr Duration patience = 60s;
  std::string bytes = read_named_file(file, owner, max_gpu_entry_bytes, Clock::now() + patience).bytes;
  if (bytes.size() != kept.size_bytes)
    fail("{} has {} bytes, not {}", file.native(), bytes.size(), kept.size_bytes);
  return bytes;
}

JobCubin& JobGpuCode::add_cubin(const KeptCubin& kept, const fs::path& recording_path, uid_t owner) {
  const auto [place, is_new] = cubin_places_.try_emplace(kept.id, cubins_.size());
  if (is_new)
    cubins_.push_back({.kept = kept, .file = cubins_directory_of(recording_path) / kept.id, .owner = owner});
  return cubins_[place->second];
}

void JobGpuCode::add(const Recording& recording, const fs::path& recording_path, uid_t owner) {
  for (const GpuModule& module : recording.gpu_modules) {
    GpuModule& known = modules_[{module.path, module.build_id}];
    if (!known.read) known = module;
    // Without a build id, one path may stand for several builds.
    for (const KeptCubin& kept : module.cubins) {
      JobCubin& cubin = add_cubin(kept, recording_path, owner);
      if (!cubin.module.empty()) continue;
      cubin.kept = kept;
      cubin.module = module.path;
    }
  }
  for (const KeptCubin& kept : recording.traced_cubins) add_cubin(kept, recording_path, owner).traced = true;
}

std::vector<GpuModule> JobGpuCode::modules() const {
  std::vector<GpuModule> all;
  for (const auto& [key, module] : modules_) {
    if (!module.inventory.empty()) all.push_back(module);
  }
  std::ranges::stable_partition(all, [](const GpuModule& each) { return !each.vendor; });
  return all;
}

std::vector<JobCubin> JobGpuCode::cubins() const {
  std::vector<JobCubin> all = cubins_;
  std::ranges::stable_partition(all, [](const JobCubin& each) { return !each.module.empty(); });
  return all;
}

std::vector<std::string> JobGpuCode::gaps() const {
  std::vector<std::string> gaps;
  for (const auto& [key, module] : modules_) {
    if (!module.read)
      gaps.push_back(
          fmt::format("the GPU code of {} had not been read when the recording ended", module.path));
  }
  return gaps;
}

}  // namespace jobwake
