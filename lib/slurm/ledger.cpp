#include "lib/slurm/ledger.hpp"

#include <ctime>

#include "lib/slurm/query.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string sacct_time(uint64_t unix_s) {
  const tm parts = local_parts(unix_s);
  char text[32] = "";
  std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
  return text;
}

}  // namespace

Ledger read_ledger(uint64_t since_unix_s, uint64_t until_unix_s, std::optional<uid_t> user) {
  // A local time can be an hour off where the clocks go back.
  constexpr uint64_t slack_s = 2 * 3600;
  constexpr size_t columns = 11;
  const SlurmOutput output = query_slurm(
      {"sacct", "--noheader", "--parsable2", "--allocations", "--duplicates",
       user ? "--uid=" + std::to_string(*user) : "--allusers",
       "--starttime=" + sacct_time(since_unix_s - std::min(since_unix_s - 1, slack_s)),
       "--endtime=" + sacct_time(until_unix_s + slack_s), "--noconvert",
       "--format=JobID,UID,Start,End,AllocCPUS,AllocNodes,Cluster,Partition,Account,State,JobName"},
      Clock::now() + 300s);
  if (!output.text) {
    // sacct has no exit status of its own for this.
    const bool is_disabled = output.complaint.find("disabled") != std::string::npos;
    return {.has_accounting = output.started && !is_disabled};
  }
  std::vector<BookedJob> jobs;
  for (const Words& row : rows_of(*output.text, columns)) {
    const auto number = [&](size_t column) { return parse_number<uint64_t>(row[column]).value_or(0); };
    // One that was cancelled in the queue has had no node.
    if (number(2) == 0 || number(5) == 0) continue;
    jobs.push_back({row[0], static_cast<uid_t>(number(1)), number(2), number(3), number(4), row[6], row[7],
                    row[8], mask_secrets(row[10]), JobState::listed(row[9], "")});
  }
  return {std::move(jobs)};
}

}  // namespace jobwake
