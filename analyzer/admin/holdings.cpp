#include "analyzer/admin/holdings.hpp"

#include <fcntl.h>

namespace jobwake {
namespace {

using CodeByName = std::multimap<std::string, size_t>;

void append_to(auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); }

void add_needs(const Recording& recording, const CodeByName& code, std::set<size_t>& needs) {
  const auto need = [&](const std::string& name) {
    for (auto [each, end] = code.equal_range(name); each != end; ++each) needs.insert(each->second);
  };
  for (const Module& module : recording.modules) need(module.build_id);
  for (const KeptCubin& cubin : recording.traced_cubins) need(cubin.id);
  for (const GpuModule& module : recording.gpu_modules) {
    need(module.build_id);
    for (const KeptCubin& cubin : module.cubins) need(cubin.id);
  }
}

/// False if some file could not say.
bool find_needs(const std::vector<NodeRecording>& recordings, const CodeByName& code,
                std::set<size_t>& needs) {
  bool all_known = true;
  for (const NodeRecording& file : recordings) {
    try {
      if (!code.empty()) add_needs(file.read(Detail::core).recording, code, needs);
    } catch (const std::runtime_error&) {
      all_known = false;
    }
  }
  return all_known;
}

bool is_read_only(const fs::path& directory) {
  return ::faccessat(AT_FDCWD, directory.c_str(), W_OK, AT_EACCESS) != 0;
}

bool is_dated_ahead(const StoredFile& file) {
  return modified_ns(file.status) / 1000 > unix_now_us() + to_us(1h);
}

class Survey {
 public:
  Survey(const UserDirectory& user, const RunningJobs& running) : running_(running), holdings_{user} {}

  Holdings take() {
    const fs::path root = holdings_.user.path;
    for (const fs::path& entry : directories_in(root)) {
      const std::string name(intended_name(entry.filename().native()));
      if (name == "binaries" || name == "cubins") {
        add_code(entry);
      } else if (name == "nightly") {
        for (const fs::path& day : directories_in(entry)) add_summaries(day);
      } else if (is_date(name)) {
        directories_in(entry);
      } else {
        holdings_.others.push_back(entry);
      }
    }
    for (const JobFolder& folder : list_folders(holdings_.user)) add_job(folder);
    return std::move(holdings_);
  }

 private:
  /// Takes note of all else that is there.
  std::vector<fs::path> directories_in(const fs::path& parent) {
    if (!is_open_to_caller(parent)) holdings_.closed.push_back(parent);
    std::vector<fs::path> directories;
    for (const std::string& name : list_directory(parent)) {
      std::error_code ignored;
      const bool is_directory = fs::is_directory(fs::symlink_status(parent / name, ignored));
      (is_directory ? directories : holdings_.others).push_back(parent / name);
    }
    std::ranges::sort(directories);
    return directories;
  }

  Sifted sift_directory(const fs::path& directory, OwnFileTest is_ours) {
    Sifted sifted = sift(directory, holdings_.user.owner, is_ours);
    append_to(holdings_.others, sifted.others);
    append_to(holdings_.closed, sifted.closed);
    return sifted;
  }

  void add_drafts(const Sifted& sifted) {
    std::ranges::copy_if(sifted.drafts, std::back_inserter(holdings_.abandoned), is_abandoned);
  }

  void add_code(const fs::path& directory) {
    const Sifted sifted = sift_directory(directory, is_own_code);
    add_drafts(sifted);
    holdings_.read_only |= is_read_only(directory);
    for (const StoredFile& file : sifted.ours) {
      code_by_name_.emplace(file.path.filename(), holdings_.code.size());
      holdings_.code.push_back({file});
    }
  }

  void add_summaries(const fs::path& day) {
    if (!is_date(day.filename().native())) {
      holdings_.others.push_back(day);
      return;
    }
    const Sifted sifted = sift_directory(day, is_own_summary);
    add_drafts(sifted);
    append_to(holdings_.summaries, sifted.ours);
  }

  void add_job(const JobFolder& folder) {
    HeldJob job{folder.job, folder.first_date()};
    std::vector<fs::path> recordings;
    bool dated_ahead = false;
    for (const fs::path& directory : folder.directories) {
      Sifted sifted = sift_directory(directory, is_own_recording);
      if (sifted.ours.empty()) {
        add_drafts(sifted);
        continue;
      }
      for (const StoredFile& draft : sifted.drafts) job.size_bytes += draft.size_bytes();
      for (const StoredFile& file : sifted.ours) {
        job.size_bytes += file.size_bytes();
        job.written_unix_us = std::max(job.written_unix_us, file.written_unix_us());
        dated_ahead |= is_dated_ahead(file);
        recordings.push_back(file.path);
      }
      holdings_.read_only |= is_read_only(directory);
      job.directories.emplace(directory, std::move(sifted));
    }
    if (recordings.empty()) return;
    const FoundRuns found = find_runs(recordings);
    if (dated_ahead && !found.runs.empty())
      job.written_unix_us = std::min(job.written_unix_us, trace_of(found.runs.back()).ended_unix_us);
    read_job(found, job);
    for (const size_t index : job.needs) {
      HeldCode& code = holdings_.code[index];
      ++code.needed_by;
      code.last_need_unix_us = std::max(code.last_need_unix_us, job.written_unix_us);
    }
    holdings_.jobs.push_back(std::move(job));
  }

  void read_job(const FoundRuns& found, HeldJob& job) const {
    std::set<size_t> needs;
    bool all_known = found.unreadable.empty();
    for (const Run& run : found.runs) {
      RunTrace trace = trace_of(run);
      trace.written_unix_us = std::min(trace.written_unix_us, job.written_unix_us);
      job.running |= running_.includes(trace);
      all_known &= find_needs(run.files, code_by_name_, needs);
    }
    if (found.runs.empty()) job.running = running_.has_job(holdings_.user.owner, job.job);
    // What it cannot tell, or not yet, it may need: whatever has been used since its first day.
    for (size_t index = 0; (job.running || !all_known) && index < holdings_.code.size(); ++index) {
      if (utc_date(holdings_.code[index].file.written_unix_us()) >= job.first_date) needs.insert(index);
    }
    job.needs.assign(needs.begin(), needs.end());
  }

  const RunningJobs& running_;
  Holdings holdings_;
  CodeByName code_by_name_;
};

}  // namespace

uint64_t Holdings::size_bytes() const {
  uint64_t sum = 0;
  for (const HeldJob& job : jobs) sum += job.size_bytes;
  for (const HeldCode& each : code) sum += each.file.size_bytes();
  return sum;
}

Holdings survey_holdings(const UserDirectory& user, const RunningJobs& running) {
  return Survey(user, running).take();
}

std::vector<fs::path> paths_of(const std::vector<StoredFile>& files) {
  std::vector<fs::path> paths;
  std::ranges::transform(files, std::back_inserter(paths), &StoredFile::path);
  return paths;
}

}  // namespace jobwake
