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
  name,
  column_count
};
using Row = Words;

JobState state_in(const Row& row) { return JobState::listed(row[state], row[reason]); }

SlurmAccount account_in(const Row& row) {
  SlurmAccount account{.job = row[label],
                       .job_id = parse_number<uint32_t>(row[plain_id]).value_or(0),
                       .user = parse_number<uid_t>(row[user]).value_or(0),
                       .state = state_in(row),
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

/// An array's own id also lists its other tasks.
std::optional<SlurmAccount> account_of(const std::string& job, const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    if (row[label] == job || row[plain_id] == job) return account_in(row);
  }
  return std::nullopt;
}

}  // namespace

SlurmAnswer ask_squeue(const std::string& job, Instant deadline) {
  const std::string columns =
      "JobArrayID:|,JobID:|,UserID:|,State:|,Reason:|,StartTime:|,EndTime:|,exit_code:|,NodeList:|,Name:";
  const SlurmOutput output = query_slurm(
      {"squeue", "--noheader", "--all", "--states=all", "--array", "--jobs=" + job, "--Format=" + columns},
      deadline);
  return {account_of(job, rows_of(output.text.value_or(""), column_count)),
          output.complaint.find("Invalid job id") != std::string::npos};
}

std::optional<SlurmAccount> ask_sacct(const std::string& job, Instant deadline) {
  const SlurmOutput output =
      query_slurm({"sacct", "--noheader", "--parsable2", "--jobs=" + job,
                   "--format=JobID,JobIDRaw,UID,State,Reason,Start,End,ExitCode,NodeList,JobName"},
                  deadline);
  const std::vector<Row> rows = rows_of(output.text.value_or(""), column_count);
  std::optional<SlurmAccount> account = account_of(job, rows);
  for (const Row& row : rows) {
    if (!account || !row[label].starts_with(account->job + ".")) continue;
    account->step_states[row[label].substr(account->job.size() + 1)] = state_in(row);
  }
  return account;
}

}  // namespace jobwake
