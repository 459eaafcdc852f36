#include "analyzer/jobs/lookup.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/latest_recordings.hpp"
#include "analyzer/jobs/near_jobs.hpp"
#include "analyzer/jobs/store_index.hpp"
#include "analyzer/jobs/true_owner.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr int store_depth = 3;

void add_recordings(std::vector<fs::path>& paths, const fs::path& directory) {
  for (fs::path& path : list_recordings(directory)) paths.push_back(std::move(path));
}

std::vector<fs::path> recordings_of_job(const fs::path& store, Whose whose, const std::string& job) {
  std::vector<fs::path> paths;
  for (const auto& [date, days] : list_days(store, whose)) {
    for (const fs::path& day : days) {
      for (const JobDirectory& directory : list_jobs(day)) {
        if (directory.name.job == job || directory.name.job_id == job ||
            leading_id(directory.name.job) == job)
          add_recordings(paths, directory.path);
      }
    }
  }
  return paths;
}

/// A pack stays, since it may have that step.
void keep_files_of_step(std::vector<fs::path>& paths, const std::string& step) {
  std::erase_if(paths, [&](const fs::path& path) {
    const std::string name = path.filename();
    return start_in_name(name) && !is_named_for_step(name, step);
  });
}

FoundRuns runs_named(const JobName& name, const fs::path& store, bool opens_step_alone) {
  check_store(store);
  for (const Whose whose : {Whose::own, Whose::everyones}) {
    const bool last = name.job == "last";
    std::vector<fs::path> paths =
        last ? latest_recordings(store, whose, 1) : recordings_of_job(store, whose, name.job);
    if (opens_step_alone && !last && !name.step.empty()) keep_files_of_step(paths, name.step);
    FoundRuns found = find_runs(paths);
    if (last && !found.runs.empty()) found.runs.erase(found.runs.begin(), found.runs.end() - 1);
    if (!found.runs.empty() || !found.unreadable.empty()) return found;
  }
  if (name.job == "last")
    fail("there are no recordings in {}; make one with `srun --profile-calls` or `jobwake run`",
         store.native());
  const std::vector<std::string> near = near_jobs(store, name.job);
  throw NoRecording(fmt::format(
      "there is no recording of job {} in {}; {}`jobwake list` shows the jobs that ran with --profile-calls",
      name.job, store.native(), near.empty() ? "" : "did you mean " + join(near, " or ") + "? "));
}

/// In the order of their indices. An id that has been used again is that of the latest array.
std::vector<Run> tasks_of_array(const std::vector<Run>& runs, const Run& meant, const JobName& name) {
  const NodeRecording& latest = meant.files.front();
  const std::string prefix = name.job + "_";
  std::map<uint32_t, const Run*> by_index;
  for (const Run& run : runs) {
    const NodeRecording& first = run.files.front();
    const bool same_array = latest.step.job.starts_with(prefix) && first.step.job.starts_with(prefix) &&
                            first.owner == latest.owner && first.step.cluster == latest.step.cluster &&
                            first.step.job_name == latest.step.job_name;
    const bool has_step = std::ranges::any_of(
        run.files, [&](const NodeRecording& file) { return name.step.empty() || file.step.id == name.step; });
    if (same_array && has_step) by_index[array_index(first.step.job)] = &run;
  }
  std::vector<Run> tasks;
  for (const auto& [index, run] : by_index) {
    tasks.push_back(*run);
    if (!name.step.empty()) keep_step(tasks.back(), name);
  }
  return tasks;
}

bool is_restart_of(const Run& later, const Run& earlier) {
  const NodeRecording& first = later.files.front();
  const NodeRecording& before = earlier.files.front();
  const auto has_restarted = [](const NodeRecording& file) { return file.step.restart_count > 0; };
  const auto was_put_back = [](const NodeRecording& file) {
    const JobState& state = file.slurm_state;
    return state == JobState::requeued || state == JobState::pending || state == JobState::preempted;
  };
  return first.owner == before.owner && first.step.cluster == before.step.cluster &&
         without_component(first.step.job) == without_component(before.step.job) &&
         (std::ranges::any_of(later.files, has_restarted) ||
          std::ranges::any_of(earlier.files, was_put_back));
}

std::vector<Run> runs_before(const Run& run, std::span<const Run> earlier) {
  std::vector<Run> runs;
  for (const Run* later = &run; !earlier.empty() && is_restart_of(*later, earlier.back());) {
    later = &earlier.back();
    runs.insert(runs.begin(), *later);
    earlier = earlier.first(earlier.size() - 1);
  }
  return runs;
}

void keep_tasks(std::vector<Run>& runs, const JobName& name) {
  const std::vector<uint32_t> indices = parse_ranges(name.indices);
  std::erase_if(runs, [&](const Run& run) {
    const std::string& job = run.files.front().step.job;
    return !job.starts_with(name.job + "_") || !std::ranges::binary_search(indices, array_index(job));
  });
  if (runs.empty()) fail("job {} has no recording of the tasks {}", name.job, name.indices);
}

FoundRuns runs_at(const std::string& text) {
  std::error_code error;
  const fs::path path = fs::canonical(text, error);
  if (error)
    fail("'{}' is neither a job (such as 123, 123.0, 123_4 or last) nor a path: {}", text, error.message());
  FoundRuns found =
      find_runs(fs::is_directory(path) ? list_recordings(path, store_depth) : std::vector{path});
  if (found.runs.empty() && found.unreadable.empty()) fail("there is no recording (*.jwk) in {}", text);
  return found;
}

}  // namespace

std::vector<std::string> FoundJob::notes() const {
  std::vector<std::string> all;
  if (!note_on_owners.empty()) all.push_back(note_on_owners);
  if (run_count > 1)
    all.push_back(fmt::format("this is run {} of {} under that name; choose another with --run N", run_number,
                              run_count));
  return all;
}

void keep_step(Run& run, const JobName& name) {
  std::vector<std::string> steps;
  for (const NodeRecording& file : run.files) {
    if (std::ranges::find(steps, file.step.id) == steps.end()) steps.push_back(file.step.id);
  }
  std::erase_if(run.files, [&](const NodeRecording& file) { return file.step.id != name.step; });
  if (run.files.empty())
    fail("job {} has no recording of step {}, only of {}", name.job, name.step, join(steps, ", "));
}

FoundJob find_job(const JobQuery& query, const std::function<fs::path()>& store) {
  const auto name = parse_job_name(query.job);
  FoundRuns found = name ? runs_named(*name, store(), query.opens_step_alone) : runs_at(query.job);
  if (found.runs.empty()) fail("{}", found.unreadable.front());
  if (name && !name->indices.empty()) keep_tasks(found.runs, *name);
  const bool by_id = name && name->job != "last";
  const MeantRun meant = by_id ? choose_by_owner(name->job, found.runs) : MeantRun{found.runs.size() - 1};
  if (std::vector<Run> tasks = name && !query.run ? tasks_of_array(found.runs, found.runs[meant.index], *name)
                                                  : std::vector<Run>();
      tasks.size() > 1) {
    Run shown = tasks.back();
    return {.run = std::move(shown),
            .array_tasks = std::move(tasks),
            .whole_job = name->step.empty(),
            .note_on_owners = meant.note};
  }
  const size_t number = query.run.value_or(meant.index + 1);
  if (number == 0 || number > found.runs.size())
    fail("{} has no run {}; it has {}", query.job, number, found.runs.size());
  FoundJob job{std::move(found.runs[number - 1]), number, found.runs.size()};
  job.note_on_owners = meant.note;
  job.is_latest = std::ranges::none_of(std::span(found.runs).subspan(number), [&](const Run& later) {
    return later.files.front().owner == job.run.files.front().owner;
  });
  job.whole_job = !name || name->step.empty();
  if (job.whole_job) {
    job.requeued_runs = runs_before(job.run, std::span(found.runs).first(number - 1));
  } else {
    keep_step(job.run, *name);
  }
  return job;
}

FoundJob find_job(const JobRequest& request) {
  return find_job(request.query, [&] { return request.choice.store_path(); });
}

FoundRuns latest_runs(const fs::path& store, size_t limit) {
  check_store(store);
  FoundRuns found = find_runs(latest_recordings(store, Whose::everyones, limit));
  std::ranges::reverse(found.runs);
  if (found.runs.size() > limit) found.runs.resize(limit);
  return found;
}

}  // namespace jobwake
