#include "analyzer/site/holdings.hpp"

namespace jobwake {
namespace {

using FilesByName = std::multimap<std::string, size_t>;

void for_each_file(const fs::path& directory, const auto& take) {
  std::vector<std::string> names = list_directory(directory);
  std::sort(names.begin(), names.end());
  for (const std::string& name : names) {
    struct stat status {};
    if (::lstat((directory / name).c_str(), &status) == 0 && !S_ISDIR(status.st_mode))
      take(directory / name, status);
  }
}

void add_needs(const Recording& recording, const FilesByName& files, std::set<size_t>& needs) {
  const auto need = [&](const std::string& name) {
    for (auto [each, end] = files.equal_range(name); each != end; ++each) needs.insert(each->second);
  };
  for (const Module& module : recording.modules) need(module.build_id);
  for (const KeptCubin& cubin : recording.traced_cubins) need(cubin.id);
  for (const GpuModule& module : recording.gpu_modules) {
    need(module.build_id);
    for (const KeptCubin& cubin : module.cubins) need(cubin.id);
  }
}

/// False if some file could not say.
bool find_needs(const std::vector<NodeRecording>& recordings, const FilesByName& files,
                std::set<size_t>& needs) {
  bool all_known = true;
  for (const NodeRecording& file : recordings) {
    try {
      if (!files.empty()) add_needs(file.read(Detail::core).recording, files, needs);
    } catch (const std::runtime_error&) {
      all_known = false;
    }
  }
  return all_known;
}

HeldJob survey_job(const JobFolder& folder, const RunningJobs& running, const FilesByName& by_name,
                   const std::vector<HeldFile>& files) {
  HeldJob job{folder.job, folder.directories};
  for (const fs::path& directory : folder.directories) {
    size_t count = 0;
    for_each_file(directory, [&](const fs::path& path, const struct stat& status) {
      job.size_bytes += status.st_size;
      job.written_unix_us = std::max(job.written_unix_us, modified_ns(status) / 1000);
      count += path.native().ends_with(recording_extension);
    });
    job.worth_packing |= count > 1;
  }
  // Its first checkpoint may be on the way.
  if (job.written_unix_us == 0) job.written_unix_us = folder.changed_unix_us;
  const FoundRuns found = find_runs(folder.recordings());
  std::set<size_t> needs;
  bool all_known = found.unreadable.empty();
  for (const Run& run : found.runs) {
    job.running |= running.includes(trace_of(run));
    all_known &= find_needs(run.files, by_name, needs);
  }
  if (found.runs.empty()) job.running = running.has_job(folder.owner, folder.job);
  // What it cannot tell, or not yet, it may need: whatever has been used since its first day.
  for (size_t file = 0; (job.running || !all_known) && file < files.size(); ++file) {
    if (utc_date(files[file].used_unix_us) >= folder.first_date()) needs.insert(file);
  }
  job.needs.assign(needs.begin(), needs.end());
  return job;
}

}  // namespace

uint64_t Holdings::size_bytes() const {
  uint64_t sum = 0;
  for (const HeldJob& job : jobs) sum += job.size_bytes;
  for (const HeldFile& file : files) sum += file.size_bytes;
  return sum;
}

Holdings survey_holdings(const UserDirectory& user, const RunningJobs& running) {
  Holdings holdings{user};
  FilesByName by_name;
  for (const std::string& name : list_directory(user.path)) {
    if ((intended_name(name) != "binaries" && intended_name(name) != "cubins") ||
        fs::is_symlink(user.path / name))
      continue;
    for_each_file(user.path / name, [&](const fs::path& path, const struct stat& status) {
      by_name.emplace(path.filename(), holdings.files.size());
      holdings.files.push_back({path, static_cast<uint64_t>(status.st_size), modified_ns(status) / 1000});
    });
  }
  for (const JobFolder& folder : list_folders(user)) {
    const HeldJob& job = holdings.jobs.emplace_back(survey_job(folder, running, by_name, holdings.files));
    for (const size_t index : job.needs) {
      HeldFile& file = holdings.files[index];
      ++file.needed_by;
      file.last_need_unix_us = std::max(file.last_need_unix_us, job.written_unix_us);
    }
  }
  return holdings;
}

}  // namespace jobwake
