// Where the core-hours went, and which libraries and GPUs they were spent with.

#include <algorithm>

#include "analyzer/nightly/analyses.hpp"

namespace jobwake {
namespace {

class RowTable {
 public:
  UsageRow& add(const std::string& name, const std::string& detail, const JobSummary& job) {
    UsageRow& row = rows_[{detail, name}];
    if (row.of.jobs.empty() || row.of.jobs.back() != &job) row.of.add(job);
    return row;
  }

  std::vector<UsageRow> largest_first(size_t most_rows = SIZE_MAX) {
    std::vector<UsageRow> rows;
    for (auto& [key, row] : rows_) {
      std::tie(row.detail, row.name) = key;
      rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(
        rows, [](const UsageRow& a, const UsageRow& b) { return a.usage.cores > b.usage.cores; });
    rows.resize(std::min(rows.size(), most_rows));
    return rows;
  }

 private:
  std::map<std::pair<std::string, std::string>, UsageRow> rows_;
};

Breakdown by_job(const char* by, const std::vector<JobSummary>& jobs, const auto& name_of) {
  RowTable table;
  for (const JobSummary& job : jobs) table.add(std::invoke(name_of, job), "", job).usage.add(job);
  return {by, true, table.largest_first()};
}

std::string owner_name(const JobSummary& job) { return JobSet{{}, {job.run.owner}}.user_names().front(); }

}  // namespace

std::vector<Breakdown> break_down(const std::vector<JobSummary>& jobs) {
  constexpr size_t most_code_rows = 1000;
  std::vector<Breakdown> all{by_job("user", jobs, owner_name), by_job("account", jobs, &JobSummary::account),
                             by_job("partition", jobs, &JobSummary::partition),
                             by_job("application", jobs, &JobSummary::application)};
  RowTable libraries;
  RowTable functions;
  for (const JobSummary& job : jobs) {
    for (const CodeTime& code : job.code) {
      UsageRow& row = code.function.empty() ? libraries.add(code.module, "", job)
                                            : functions.add(code.function, code.module, job);
      row.usage.cores += to_hours(code.cpu_us);
      row.usage.account[CorePart::communication] += to_hours(code.mpi_us);
      row.usage.account[CorePart::work] += to_hours(code.cpu_us - std::min(code.cpu_us, code.mpi_us));
    }
  }
  all.push_back({.by = "library", .has_waste = false, .rows = libraries.largest_first(most_code_rows)});
  all.push_back({.by = "function",
                 .has_waste = false,
                 .rows = functions.largest_first(most_code_rows),
                 .names_modules = true});
  return all;
}

std::vector<UsageRow> take_census(const std::vector<JobSummary>& jobs) {
  RowTable table;
  for (const JobSummary& job : jobs) {
    for (const CensusMark& mark : job.census) table.add(mark.name, mark.kind, job).usage.add(job);
  }
  std::vector<UsageRow> rows = table.largest_first();
  const auto order = [](const UsageRow& row) {
    return std::string_view("mpi blas cuda gpu gpu_code").find(row.detail);
  };
  std::ranges::stable_sort(rows, [&](const UsageRow& a, const UsageRow& b) { return order(a) < order(b); });
  return rows;
}

}  // namespace jobwake
