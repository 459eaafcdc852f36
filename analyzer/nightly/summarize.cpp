#include "analyzer/nightly/summarize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/build_profile.hpp"
#include "analyzer/account/core_account.hpp"
#include "analyzer/account/ending/job_ending.hpp"
#include "analyzer/account/members.hpp"
#include "analyzer/diagnose/demise_of.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/diagnose/signature.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/clipped.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/nightly/span.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/recording/libraries.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

constexpr uint64_t day_us = day_s * 1'000'000;
constexpr uint64_t longest_job_us = 366 * day_us;
constexpr uint64_t most_cpus_of_a_node = 65'536;
constexpr uint64_t most_core_us = 1'000'000'000ULL * 3'600'000'000;
/// Of each list in a summary.
constexpr size_t most_entries = 32;

/// A recording can hold a text of any length.
constexpr size_t most_name_bytes = 120;

/// By this machine's clock, which may be the one that is wrong.
bool ends_in_future(const NodeRecording& file) {
  return file.step.started_unix_us + file.elapsed_us() > unix_now_us() + day_us;
}

/// Empty if there is no reason to doubt it.
std::string sign_of_forgery(const NodeRecording& file, const JobFolder& folder) {
  if (file.owner != folder.owner) {
    return fmt::format("it belongs to {}, but lies in a directory of {}'s", user_name(file.owner),
                       user_name(folder.owner));
  }
  if (!is_filed_rightly(file.step, file.path.parent_path()) || !parse_job_name(file.step.job))
    return "it claims another job or date than its directory has";
  const uint64_t elapsed_us = file.elapsed_us();
  if (elapsed_us > longest_job_us || file.step.allocated_cpus > most_cpus_of_a_node)
    return "it claims more than a year, or more CPUs than a node can have";
  return ends_in_future(file) ? "it claims to end in the future" : "";
}

/// What the recordings say that a profile leaves out.
struct SideFacts {
  std::map<std::string, uint64_t> cpu_us_by_program;
  std::set<CensusMark> census;
  std::map<std::string, std::vector<std::string>> nodes_by_loss;
  std::set<const NodeRecording*> sound;

  void add(const NodeRecording& file, const ReadRecording& read) {
    if (!read.cut_off && read.damaged_bytes == 0) sound.insert(&file);
    const Recording& recording = read.recording;
    const std::set<uint32_t> launching = launching_processes(recording);
    std::map<uint32_t, uint64_t> cpu_us;
    for (const Thread& thread : recording.threads) cpu_us[thread.process] += thread.times.running_us;
    for (const Process& process : recording.processes) {
      cpu_us_by_program[clipped(base_name(process.program), most_name_bytes)] +=
          launching.contains(process.id) ? 0 : cpu_us[process.id];
    }
    for (const Module& module : recording.modules) {
      if (const std::string_view kind = census_kind(module.path); !kind.empty())
        census.insert({std::string(kind), clipped(module.path, 240)});
    }
    if (file.unfinished()) {
      nodes_by_loss["the node fell silent before the step's end, so only its last checkpoint is there"]
          .push_back(file.step.node);
    } else if (recording.threads.empty() || !file.progress.finished) {
      for (const Problem& problem : recording.problems)
        nodes_by_loss[clipped(problem.text, 240)].push_back(file.step.node);
    }
  }

  std::string application(const JobOutline& job) const {
    const auto busiest = std::ranges::max_element(
        cpu_us_by_program, [](const auto& a, const auto& b) { return a.second < b.second; });
    if (busiest != cpu_us_by_program.end() && !busiest->first.empty()) return busiest->first;
    const std::vector<std::string>& command = job.steps.back().command;
    return clipped(command.empty() ? job.name : base_name(command.front()), most_name_bytes);
  }
};

void add_nodes(const Run& run, const JobOutline& job, SideFacts& facts, JobSummary& summary) {
  std::set<std::string> nodes;
  std::set<std::pair<std::string, std::string>> recorded;
  for (const NodeRecording& file : run.files) {
    nodes.insert(clipped(file.step.node, most_name_bytes));
    recorded.emplace(file.step.id, file.step.node);
  }
  for (const StepOutline& step : job.steps) {
    for (const std::string& node : step.nodes()) {
      if (!recorded.contains({step.id, node}))
        facts.nodes_by_loss["no readable recording: the node may lack the plugin or the store"].push_back(
            node);
    }
  }
  summary.nodes.assign(nodes.begin(), nodes.end());
  for (const auto& [reason, where] : facts.nodes_by_loss) {
    if (summary.losses.size() < most_entries)
      summary.losses.push_back({reason, clipped(format_node_list(where), 1000)});
  }
}

void add_core_time(const Profile& profile, JobSummary& summary) {
  const double claimed_us =
      static_cast<double>(profile.allocation.cpus) * static_cast<double>(profile.job.elapsed_us);
  if (profile.core_us() > most_core_us || claimed_us > static_cast<double>(most_core_us))
    fail("it claims more than a billion core-hours");
  const CoreAccount account = account_of(profile);
  summary.core_us = account.total();
  summary.account_us.assign(account.amounts.begin(), account.amounts.end());
}

void add_gpus(const Profile& profile, std::set<CensusMark>& census, JobSummary& summary) {
  for (const GpuUse& gpu : profile.gpu.gpus) {
    const GpuDevice& device = gpu.device;
    if (!device.arch.empty())
      census.insert({"gpu", clipped(fmt::format("{} {}", device.arch, device.name), most_name_bytes)});
    if (!device.allocated) continue;
    const double idle = device.observed_us > 0 ? 1 - std::min(1.0, ratio(device.busy_us, device.observed_us))
                                               : !gpu.driver_loaded;
    summary.gpu_us += profile.job.elapsed_us;
    summary.idle_gpu_us += static_cast<uint64_t>(idle * static_cast<double>(profile.job.elapsed_us));
  }
  for (const GpuModule& module : profile.gpu.modules) {
    for (const KeptCubin& cubin : module.cubins)
      census.insert({"gpu_code", clipped(cubin.arch, most_name_bytes)});
  }
}

void add_code(const Profile& profile, JobSummary& summary) {
  constexpr size_t most_functions = 12;
  // Ranks that are not bound can use more CPUs than they were given.
  const double scale = std::min(1.0, ratio(summary.core_us, profile.cpu_us));
  std::map<std::string, CodeTime> by_module;
  for (const HotFunction& hot : profile.functions) {
    const Function& function = profile.function_at(hot.location);
    const auto cpu_us =
        std::min(summary.core_us, static_cast<uint64_t>(static_cast<double>(hot.self_us.total) * scale));
    if (cpu_us == 0) break;
    const std::string module =
        function.interpreted ? "Python" : clipped(base_name(function.module), most_name_bytes);
    const uint64_t mpi_us = activity_within(Activity::compute, function.role) == Activity::mpi ? cpu_us : 0;
    if (by_module.size() < most_entries || by_module.contains(module)) {
      by_module[module].cpu_us += cpu_us;
      by_module[module].mpi_us += mpi_us;
    }
    if (summary.code.size() < most_functions)
      summary.code.push_back(
          {module, clipped(short_function_name(function.name), most_name_bytes), cpu_us, mpi_us});
  }
  for (const auto& [module, time] : by_module)
    summary.code.push_back(
        {module, "", std::min(time.cpu_us, summary.core_us), std::min(time.mpi_us, summary.core_us)});
}

void add_findings(const Profile& profile, const Thresholds& thresholds, JobSummary& summary) {
  for (const Finding& finding : find_findings(profile, thresholds)) {
    if (finding.stake != Stake::loss || !(finding.stake_us >= 1)) continue;
    summary.findings.push_back({std::string(finding.id), clipped(finding.summary, 400),
                                clipped(finding.next_step, 400), clipped(finding.node, most_name_bytes),
                                static_cast<uint64_t>(finding.stake_us)});
  }
}

std::optional<FailureSummary> summarize_failure(const Diagnosis& diagnosis, const std::string& application) {
  const std::optional<Signature> signature = signature_of(diagnosis, application);
  if (!signature) return std::nullopt;
  std::vector<std::string> nodes;
  nodes.reserve(diagnosis.culprits.size());
  for (const RankPosition& culprit : diagnosis.culprits) nodes.push_back(culprit.node);
  const bool has_lost_node = diagnosis.step_verdict == Verdict::node_failure;
  return FailureSummary{
      .verdict = diagnosis.hang && !has_lost_node ? Verdict::hang : diagnosis.step_verdict,
      .signature = clipped(signature->pattern, 400),
      .nodes = clipped(has_lost_node ? diagnosis.silent_nodes : format_node_list(nodes), 1000),
      .of_first_rank = !diagnosis.culprits.empty() && diagnosis.culprits.front().rank == 0,
      .wording = clipped(signature->wording, 400),
      .cause_kind = diagnosis.cause ? clipped(diagnosis.cause->kind, most_name_bytes) : "",
      .has_place = !diagnosis.culprits.empty() && (diagnosis.hang || diagnosis.culprits.front().exact) &&
                   diagnosis.stacks[diagnosis.culprits.front().stack()].own_frame};
}

/// A file that turns out to be damaged leaves the run and gets a line in `skipped`.
std::optional<JobSummary> summarize_run(Run run, const Settings& settings,
                                        std::vector<std::string>& skipped) {
  FoundJob job{std::move(run)};
  SideFacts facts;
  Profile profile = build_profile(
      job,
      {.read_dwarf = false, .largest_course = false, .on_read = std::bind_front(&SideFacts::add, &facts)});
  if (facts.sound.size() < job.run.files.size()) {
    Run rest;
    for (const NodeRecording& file : job.run.files) {
      if (facts.sound.contains(&file)) {
        rest.files.push_back(file);
      } else {
        skipped.push_back(fmt::format("{} is damaged, cut off or too large", file.path.native()));
      }
    }
    return rest.files.empty() ? std::nullopt : summarize_run(std::move(rest), settings, skipped);
  }

  JobSummary summary{trace_of(job.run), clipped(profile.job.account, most_name_bytes),
                     clipped(profile.job.partition, most_name_bytes), facts.application(profile.job)};
  summary.run.cluster = clipped(summary.run.cluster, most_name_bytes);
  summary.run.first_node = clipped(summary.run.first_node, most_name_bytes);
  for (const NodeRecording& file : job.run.files)
    summary.hang_action = std::max(summary.hang_action, file.progress.hang_action);
  summary.directory = profile.job.directory;
  add_nodes(job.run, profile.job, facts, summary);
  const Evidence evidence{.run = std::move(job.run), .over = true};
  const Fate fate = decide_ending(evidence).job.fate;
  summary.verdict = fate.verdict;
  summary.has_script = std::ranges::any_of(profile.job.steps, &StepOutline::is_script);
  if (!fate.is_untroubled()) {
    const Diagnosis diagnosis =
        diagnose(evidence, {.hang_time = std::chrono::seconds(settings.hang_seconds), .read_dwarf = false});
    summary.failure = summarize_failure(diagnosis, summary.application);
    profile.demise = demise_of(diagnosis);
  }
  add_core_time(profile, summary);
  add_gpus(profile, facts.census, summary);
  add_code(profile, summary);
  if (!summary.failure || summary.failure->verdict == Verdict::timeout || !summary.has_failed())
    add_findings(profile, settings.findings, summary);
  summary.census.assign(facts.census.begin(), facts.census.end());
  summary.census.resize(std::min(summary.census.size(), 2 * most_entries));
  return summary;
}

}  // namespace

FolderSummary summarize_folder(const JobFolder& folder, const Settings& settings) {
  FolderSummary summary;
  FoundFiles found = open_recordings(folder.recordings());
  for (const auto& [directory, message] : std::exchange(found.unreadable, {}))
    summary.skipped.push_back(message);
  summary.provisional = found.may_pass || std::ranges::any_of(found.files, ends_in_future);
  std::set<std::tuple<std::string, std::string, std::string, uint64_t>> seen;
  std::erase_if(found.files, [&](const NodeRecording& file) {
    std::string sign = sign_of_forgery(file, folder);
    const Step& step = file.step;
    if (sign.empty() && !seen.emplace(step.job, step.id, step.node, step.started_unix_us).second)
      sign = "it is a copy of another file there";
    if (!sign.empty())
      summary.skipped.push_back(fmt::format("{} is forged or misplaced: {}", file.path.native(), sign));
    return !sign.empty();
  });
  for (Run& run : group_into_runs(std::move(found)).runs) {
    const fs::path directory = run.files.front().path.parent_path();
    try {
      if (auto job = summarize_run(std::move(run), settings, summary.skipped))
        summary.runs.push_back(std::move(*job));
    } catch (const std::exception& error) {
      summary.provisional |= dynamic_cast<const std::system_error*>(&error) != nullptr;
      summary.skipped.push_back(fmt::format("{} cannot be summed up: {}", directory.native(), error.what()));
    }
  }
  if (const size_t count = summary.skipped.size(); count > most_entries) {
    summary.skipped.resize(most_entries);
    summary.skipped.push_back(
        fmt::format("{} has {} more such files", folder.directories.front().native(), count - most_entries));
  }
  for (std::string& why : summary.skipped) why = clipped(why, 1000);
  return summary;
}

}  // namespace jobwake
