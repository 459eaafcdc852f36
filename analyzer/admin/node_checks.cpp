// Has compute nodes check themselves, each in a small profiled job whose recording must then reach the store.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <span>

#include "analyzer/admin/doctor.hpp"
#include "analyzer/admin/holdings.hpp"
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "lib/slurm/nodes.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"
#include "lib/upkeep/removal.hpp"

namespace jobwake {
namespace {

using enum Check::Status;

constexpr std::string_view answer_mark = "jobwake-doctor|";
constexpr std::string_view doctors_job_name = "jobwake-doctor";
constexpr size_t nodes_at_once = 64;

Words question_for(const std::string& node, const NodeState& state, const DoctorsPatient& patient,
                   const Words& slurm_options) {
  Words command = Words{"srun",           "--nodelist=" + node, "--partition=" + state.partition,
                        "--nodes=1",      "--ntasks=1",         "--time=2",
                        "--immediate=15", "--chdir=/",          "--mpi=none",
                        "--profile-calls"} +
                  slurm_options +
                  Words{fmt::format("--job-name={}", doctors_job_name),
                        Installation::of_this_code().command(), "doctor", "--on-node"};
  if (!patient.settings_file.empty())
    command = command + Words{"--config", fs::absolute(patient.settings_file)};
  return command;
}

bool is_of_doctors_job(const OpenFile& file, const fs::path& path) {
  if (!is_own_recording(file, path)) return false;
  const std::optional<Step> step = read_recording_head(file.fd, 0, file.status.st_size, path).step;
  return step && step->job_name == doctors_job_name;
}

/// Removes it too: it is no job of the user's. Another cluster's job may have the same id.
bool take_recording(const fs::path& store, const std::string& job) {
  bool found = false;
  for (const UserDirectory& user : list_users(store, Whose::own)) {
    for (const fs::path& day : list_days(user)) {
      if (intended_name(day.filename().native()) < utc_date(unix_now_us() - to_us(1h))) continue;
      const std::vector<StoredFile> files = sift(day / job, user.owner, is_of_doctors_job).ours;
      for (const StoredFile& file : files) remove_as_seen(store, file);
      if (!files.empty()) remove_if_empty(store, day / job);
      found |= !files.empty();
    }
  }
  return found;
}

/// The doctor's jobs are the caller's, so their recordings would stay in the nodes' spools.
void check_caller_can_record(const fs::path& store) {
  const WithoutUmask unmasked;
  try {
    if (::access(store.c_str(), F_OK) == 0) open_user_directory(store);
  } catch (const SquashedUser& error) {
    fail("{}; users' jobs are not affected, so run `jobwake doctor --nodes` as an ordinary user",
         error.what());
  } catch (const std::runtime_error&) {
    return;  // The nodes may see the store otherwise, and will say so.
  }
}

std::string first_line_with(const std::string& text, std::string_view part) {
  for (const std::string_view line : split(text, '\n')) {
    if (const size_t at = line.find(part); at != std::string::npos)
      return std::string(line.substr(at + part.size()));
  }
  return "";
}

std::vector<Check> read_answer(Child& job, Instant deadline, const fs::path& store) {
  if (!job.finish(deadline)) {
    job.signal(SIGTERM);
    job.finish(Clock::now() + 2s);
  }
  std::vector<Check> checks;
  std::string id;
  bool injected = false;
  for (const Words& row : rows_of(job.out(), 5)) {
    if (row[0] + "|" != answer_mark) continue;
    if (row[1] == "job") {
      id = row[2];
      injected = row[3] == "1";
    } else {
      checks.push_back({row[1], static_cast<Check::Status>(parse_number<uint8_t>(row[2]).value_or(2) % 3),
                        row[3], row[4]});
    }
  }
  if (id.empty()) {
    const std::string cause =
        first_line_with(job.err(), job.err().find("error: ") != std::string::npos ? "error: " : ": ");
    if (cause.find("nodes are busy") != std::string::npos)
      return {{"job", warning, "not checked: no room for a job",
               "Try again later, or give srun's options after --, as in -- --reservation=NAME."}};
    return {{"job", problem, "no answer: " + (cause.empty() ? "the job did not end in time" : cause),
             "jobwake must be at the same path on all nodes. An account or a reservation for srun goes after "
             "--."}};
  }
  const bool arrived = parse_number<uint32_t>(id) && take_recording(store, id);
  const std::string said = first_line_with(job.err(), "jobwake: ");
  if (arrived && injected) {
    checks.push_back({"job", ok, "a job was profiled, and its recording reached the store"});
  } else if (arrived || injected) {
    checks.push_back(
        {"job", problem,
         arrived ? "a job was not profiled: " + said : "a job's recording did not reach " + store.native(),
         "Check the spool, and that the store is mounted there."});
  } else {
    checks.push_back({"job", problem, "a job was not profiled",
                      "See that node's plugstack.conf, settings and slurmd log; slurmd may need a restart."});
  }
  return checks;
}

}  // namespace

std::string answer_from_node(const DoctorsPatient& patient) {
  const auto cell = [](const std::string& text) {
    std::string plain = printable(text);
    std::ranges::replace(plain, '|', '/');
    return plain;
  };
  std::string lines;
  for (const Check& check : check_this_machine(patient))
    lines += fmt::format("{}{}|{}|{}|{}\n", answer_mark, check.name, static_cast<int>(check.status),
                         cell(check.found), cell(check.remedy));
  return lines + fmt::format("{}job|{}|{:d}\n", answer_mark, environment_value("SLURM_JOB_ID"),
                             !environment_value("JOBWAKE_BOARD").empty());
}

std::vector<Check> check_nodes(const DoctorsPatient& patient, const std::string& node_list,
                               const Words& slurm_options) {
  const fs::path store = patient.store_override.empty()
                             ? store_of_caller(load_settings(patient.settings_file))
                             : patient.store_override;
  check_caller_can_record(store);
  const std::map<std::string, NodeState> known = list_nodes();
  Words names = node_list.empty() ? Words() : expand_node_list(node_list);
  for (const auto& [name, state] : known) {
    if (node_list.empty()) names.push_back(name);
  }
  std::vector<std::pair<Check, Words>> answers;
  const auto add = [&](const Check& check, const std::string& node) {
    auto same = std::ranges::find_if(answers, [&](const auto& each) {
      return each.first.name == check.name && each.first.found == check.found;
    });
    (same == answers.end() ? answers.emplace_back(check, Words()) : *same).second.push_back(node);
  };
  for (const std::string& name : names) {
    if (!known.contains(name)) fail("Slurm has no node {}", name);
  }
  for (size_t first = 0; first < names.size(); first += nodes_at_once) {
    std::list<std::pair<std::string, Child>> jobs;
    for (const std::string& name :
         std::span(names).subspan(first, std::min(nodes_at_once, names.size() - first))) {
      const NodeState& node = known.at(name);
      if (!node.takes_jobs) {
        add({"job", warning, "not checked: its state is " + node.word, "Check it once it is back."}, name);
      } else {
        jobs.emplace_back(std::piecewise_construct, std::tie(name),
                          std::forward_as_tuple(question_for(name, node, patient, slurm_options),
                                                variables_outside_allocation()));
      }
    }
    const Instant deadline = Clock::now() + 60s;
    for (auto& [name, job] : jobs) {
      for (const Check& check : read_answer(job, deadline, store)) add(check, name);
    }
  }
  std::vector<Check> checks;
  checks.reserve(answers.size());
  for (auto& [check, nodes] : answers) checks.emplace_back(std::move(check)).nodes = format_node_list(nodes);
  return checks;
}

}  // namespace jobwake
