#include "lib/slurm/account.hpp"

#include <sys/wait.h>

#include "lib/slurm/query.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Both commands are asked for these, in this order. The name is last, since it may hold anything.
enum Column : size_t {
  label,
  plain_id,
  user,
  state,
  reason,
  started,
  ended,
  exit,
  nodes,
  time_limit,
  name,
  column_count
};
using Row = Words;

JobState state_in(const Row& row) { return JobState::listed(row[state], row[reason]); }

/// Of [[DAYS-]HOURS:]MINUTES:SECONDS; 0 for a word such as UNLIMITED.
uint64_t seconds_in(std::string_view text) {
  const size_t dash = text.find('-');
  const uint64_t days =
      dash == std::string::npos ? 0 : parse_number<uint32_t>(text.substr(0, dash)).value_or(0);
  uint64_t seconds = 0;
  for (const std::string_view part : split(text.substr(dash + 1), ':'))
    seconds = seconds * 60 + parse_number<uint32_t>(part).value_or(0);
  return days * 86400 + seconds;
}

SlurmAccount account_in(const Row& row) {
  SlurmAccount account{.job = row[label],
                       .job_id = parse_number<uint32_t>(row[plain_id]).value_or(0),
                       .user = parse_number<uid_t>(row[user]).value_or(0),
                       .state = state_in(row),
                       .time_limit_s = seconds_in(row[time_limit]),
                       .node_list = row[nodes],
                       .name = mask_secrets(row[name])};
  if (account.state != JobState::pending)
    account.started_unix_s = parse_number<uint64_t>(row[started]).value_or(0);
  if (!account.state.is_active()) account.ended_unix_s = parse_number<uint64_t>(row[ended]).value_or(0);
  // CODE:SIGNAL, or from an older squeue a wait status.
  if (const auto parts = split(row[exit], ':'); parts.size() == 2) {
    account.exit_code = parse_number<int>(parts[0]).value_or(0);
    account.signal = parse_number<int>(parts[1]).value_or(0);
  } else if (const int status = parse_number<int>(row[exit]).value_or(0); WIFSIGNALED(status)) {
    account.signal = WTERMSIG(status);
  } else {
    account.exit_code = WEXITSTATUS(status);
  }
  return account;
}

}  // namespace

const SlurmAccount* SlurmAnswer::of(const std::string& job) const {
  const SlurmAccount* latest = nullptr;
  for (const SlurmAccount& account : accounts) {
    if (account.is_of(job)) latest = &account;
  }
  return latest;
}

SlurmAnswer ask_squeue(const std::vector<std::string>& jobs, Instant deadline) {
  const std::string columns =
      "JobArrayID:|,JobID:|,UserID:|,State:|,Reason:|,StartTime:|,EndTime:|,exit_code:|,NodeList:|,TimeLimit:"
      "|,Name:";
  const SlurmOutput output = query_slurm({"squeue", "--noheader", "--all", "--states=all", "--array",
                                          "--jobs=" + join(jobs, ","), "--Format=" + columns},
                                         deadline);
  SlurmAnswer answer{.answered = output.text || output.complaint.find("Invalid job id") != std::string::npos};
  for (const Row& row : rows_of(output.text.value_or(""), column_count))
    answer.accounts.push_back(account_in(row));
  return answer;
}

SlurmAnswer ask_sacct(const std::vector<std::string>& jobs, Instant deadline) {
  const SlurmOutput output =
      query_slurm({"sacct", "--noheader", "--parsable2", "--duplicates", "--jobs=" + join(jobs, ","),
                   "--format=JobID,JobIDRaw,UID,State,Reason,Start,End,ExitCode,NodeList,Timelimit,JobName"},
                  deadline);
  SlurmAnswer answer{.answered = output.text.has_value()};
  // The rows of a run's steps follow its own.
  for (const Row& row : rows_of(output.text.value_or(""), column_count)) {
    const size_t dot = row[label].find('.');
    if (dot == std::string::npos) {
      answer.accounts.push_back(account_in(row));
    } else if (!answer.accounts.empty()) {
      answer.accounts.back().step_states[row[label].substr(dot + 1)] = state_in(row);
    }
  }
  return answer;
}

}  // namespace jobwake
