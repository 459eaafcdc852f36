#include "analyzer/site/job_pages.hpp"

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/progress_line.hpp"
#include "analyzer/html/page_parts.hpp"
#include "analyzer/nightly/guarded_workers.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "analyzer/report/print/report_page.hpp"
#include "analyzer/report/report.hpp"
#include "analyzer/site/page_mark.hpp"
#include "analyzer/symbols/debug_reader.hpp"
#include "lib/sys/acting_as.hpp"
#include "lib/sys/cpus.hpp"
#include "lib/sys/error.hpp"
#include "lib/upkeep/sifting.hpp"

namespace jobwake {
namespace {

constexpr uint64_t page_worker_bytes = uint64_t{4} << 30;
constexpr std::chrono::seconds longest_page{300};
constexpr std::string_view excuse_title = "<title>No page for job ";

std::string page_of(const JobSummary& job, const StoreChoice& choice) {
  // Root squash closes a user's directory to root. No program can be started as that user, so no lines are
  // read then.
  const bool is_open = is_open_to_caller(job.folder->directories.front());
  const ActingAsUser reader(is_open ? 0 : job.run.owner);
  FoundRuns found = find_runs(job.folder->recordings());
  const auto run = std::ranges::find(found.runs, job.run.started_unix_us, &Run::started_unix_us);
  if (run == found.runs.end()) fail("its recordings are no longer in the store");
  const FoundJob over{.run = std::move(*run), .is_latest = false};
  const Report report = make_report({.job = {choice}, .asks_slurm = false}, over,
                                    {.read_dwarf = is_open, .spot_times = true, .courses = true});
  return report_page(report, 0, "index.html");
}

std::string excuse_for(const JobSummary& job, const std::string& reason) {
  Html page =
      site_page_start("No page for job " + job.run.job, html(R"(<a href="index.html">The night</a>)"));
  page += html("<main><h1>Job {} has no page</h1><p>The reason: {}.</p><p><code>{}</code></p></main>",
               job.run.job, reason, command_for(job));
  return page.markup();
}

bool is_up_to_date(const std::string& name, const JobSummary& job, const PrivateFolder& folder) {
  constexpr size_t head_bytes = 1024;
  const std::optional<OpenFile> page = folder.own_file(name, page_mark);
  return page && modified_ns(page->status) / 1000 >= job.run.written_unix_us &&
         read_part(page->fd, 0, head_bytes, name).find(excuse_title) == std::string::npos;
}

}  // namespace

void write_job_pages(const std::map<std::string, const JobSummary*>& jobs, const StoreChoice& choice,
                     const PrivateFolder& folder) {
  std::vector<std::pair<std::string, const JobSummary*>> due;
  std::ranges::copy_if(jobs, std::back_inserter(due),
                       [&](const auto& each) { return !is_up_to_date(each.first, *each.second, folder); });
  if (due.empty()) return;
  // One user's jobs mostly run the same code.
  std::ranges::stable_sort(
      due, {}, [](const auto& each) { return std::tie(each.second->run.owner, each.second->application); });
  const auto perform = [&](size_t piece) {
    const auto& [name, job] = due[piece];
    DebugReader::pass_processes_on();
    std::string page;
    try {
      page = page_of(*job, choice);
    } catch (const std::exception& error) {
      page = excuse_for(*job, error.what());
    }
    folder.write(name, page, page_mark);
  };
  const auto on_death = [&](size_t piece, int signal) {
    folder.write(due[piece].first,
                 excuse_for(*due[piece].second, "its reader died of " + signal_name(signal)), page_mark);
  };
  ProgressLine progress("page");
  constexpr size_t most_writers = 8;
  run_guarded({due.size(), perform, on_death, [&](size_t done) { progress.show(done, due.size()); },
               page_worker_bytes, longest_page},
              std::clamp<size_t>(allowed_cpus(0).size(), 1, most_writers));
}

}  // namespace jobwake
