// I/O that holds up all ranks alike, and why it is slow.

#include <fmt/format.h>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "lib/sys/path_patterns.hpp"

namespace jobwake {
namespace {

enum class IoCause : uint8_t { small_requests, metadata, sync, bandwidth };

/// One operation on one row.
struct FileCost {
  const FileRow* row = nullptr;
  FileOperation operation = FileOperation::read;
  IoCause cause = IoCause::bandwidth;
  double time_us = 0;
  bool is_most = false;  ///< Of the time of its cause.

  const FileOperationUse& use() const { return (*row)[operation]; }
};

std::vector<FileCost> file_costs_of(const StepView& step) {
  std::vector<FileCost> costs;
  for (const FileRow& row : step.costs().files) {
    costs.push_back({&row, FileOperation::metadata, IoCause::metadata, row[FileOperation::metadata].time_us});
    costs.push_back({&row, FileOperation::sync, IoCause::sync, row[FileOperation::sync].time_us});
    for (const FileOperation operation : {FileOperation::read, FileOperation::write, FileOperation::mapped}) {
      const FileOperationUse& use = row[operation];
      double small_us = 0;
      double sized_us = 0;
      for (const auto& [bytes, time_us] : use.requests_us) {
        sized_us += time_us;
        if (bytes <= step.thresholds.small_request_bytes) small_us += time_us;
      }
      small_us = std::min(small_us, use.time_us * small_us / std::max(sized_us, 1.0));
      costs.push_back({&row, operation, IoCause::small_requests, small_us});
      costs.push_back({&row, operation, IoCause::bandwidth, use.time_us - small_us});
    }
  }
  return costs;
}

struct LeadingCause {
  FileCost longest;
  double time_us = 0;
};

/// A known file comes before the unknown ones if it has a fair part of the time.
FileCost longest_of(const std::vector<FileCost>& costs, double all_us) {
  FileCost longest = std::ranges::max(costs, {}, [&](const FileCost& cost) {
    return std::pair(!cost.row->path.empty() && 4 * cost.time_us >= all_us, cost.time_us);
  });
  longest.is_most = 2 * longest.time_us >= all_us;
  return longest;
}

/// Empty unless one has half of the time in the kernel, and that is a fair part of the time in I/O.
std::optional<LeadingCause> leading_cause(const StepView& step) {
  constexpr uint32_t fair_percent = 40;
  std::map<IoCause, std::vector<FileCost>> costs;
  std::map<IoCause, double> times_us;
  double all_us = 0;
  for (const FileCost& cost : file_costs_of(step)) {
    costs[cost.cause].push_back(cost);
    times_us[cost.cause] += cost.time_us;
    all_us += cost.time_us;
  }
  if (!reaches(all_us, step.time_in(Activity::io), fair_percent)) return std::nullopt;
  for (const auto& [cause, time_us] : times_us) {
    if (reaches(time_us, all_us, 50)) return LeadingCause{longest_of(costs[cause], time_us), time_us};
  }
  return std::nullopt;
}

/// As in " to /scratch/out.dat (lustre)"; empty for files that are unknown.
std::string file_words(std::string_view preposition, std::string_view path, const FileCost& cost) {
  if (path.empty()) return "";
  const std::string& type = cost.row->file_system;
  return fmt::format("{} {} {}{}", cost.is_most ? "" : ", longest", preposition, path,
                     type.empty() ? "" : " (" + type + ")");
}

std::string transfer_words(const FileCost& cost) {
  return file_words(cost.operation == FileOperation::write ? "to" : "from", cost.row->path, cost);
}

struct IoWords {
  std::string what;  ///< After "goes to".
  std::string next_step;
  std::string_view cause;
};

IoWords words_for_small_requests(const FileCost& cost, const std::string& line) {
  FileRow only;
  only[cost.operation] = cost.use();
  const std::string size = bytes_text(static_cast<double>(only.usual_request_bytes().value_or(0)));
  if (cost.operation == FileOperation::write) {
    return {fmt::format("writes of {}{}", size, transfer_words(cost)),
            fmt::format("Gather the data of {} in a buffer, and write a mebibyte or more at a time without "
                        "flushing in between.",
                        line),
            "small_requests"};
  }
  return {fmt::format("reads of {}{}", size, transfer_words(cost)),
          fmt::format("Make {} read a mebibyte or more at a time, and take its pieces from memory.", line),
          "small_requests"};
}

bool is_mostly_for_imports(const Profile& profile, const FileOperationUse& use) {
  double imports_us = 0;
  for (const auto& [spot, time_us] : use.callers_us) {
    if (leads_through(profile, spot, is_module_finder)) imports_us += time_us;
  }
  return reaches(imports_us, sum_of(use.callers_us), 50);
}

IoWords words_for_metadata(const StepView& step, const FileCost& cost, const std::string& line) {
  const std::string_view directory = directory_of(cost.row->path);
  uint64_t checked = 0;
  uint64_t missing = 0;
  for (const FileRow& row : step.costs().files) {
    if (directory_of(row.path) != directory) continue;
    checked += row[FileOperation::metadata].checked;
    missing += row[FileOperation::metadata].missing;
  }
  const bool are_missing = checked > 1 && 3 * missing > 2 * checked;
  IoWords words{fmt::format("metadata calls such as stat and open{}{}",
                            are_missing ? " for missing files" : "", file_words("in", directory, cost)),
                "", "metadata"};
  if (is_mostly_for_imports(step.profile, cost.use())) {
    words.next_step =
        "These are Python's imports. Shorten PYTHONPATH, or put the environment in a container image or on "
        "the node's own disk.";
  } else if (are_missing) {
    words.next_step = fmt::format(
        "Make {} list the directory once and remember what is there, instead of asking for each name.", line);
  } else {
    words.next_step = fmt::format(
        "Make {} use fewer and larger files and keep them open, or put them on the node's own disk.", line);
  }
  return words;
}

IoWords words_for(const StepView& step, const FileCost& cost, const std::string& line) {
  switch (cost.cause) {
    case IoCause::small_requests: return words_for_small_requests(cost, line);
    case IoCause::metadata: return words_for_metadata(step, cost, line);
    case IoCause::sync:
      return {"syncs" + file_words("of", cost.row->path, cost),
              fmt::format("Make {} sync less often, such as once for each checkpoint.", line), "sync"};
    case IoCause::bandwidth: break;
  }
  const bool writes = cost.operation == FileOperation::write;
  const char* kind = cost.operation == FileOperation::mapped ? "paging in" : writes ? "writing" : "reading";
  return {kind + transfer_words(cost),
          fmt::format("Make {} {} less, or less often, or use a faster file system.", line,
                      writes ? "write" : "read")};
}

/// A file server has to take the ranks of one file in turn.
void add_sharing(const StepView& step, const FileCost& cost, Observation& seen) {
  const FileRow& row = *cost.row;
  if (row.ranks.size() < 2 || row.path.empty() || is_pattern(row.path) || row.path.starts_with("/dev/"))
    return;
  const bool writes = row[FileOperation::write].time_us > 0;
  const size_t count = row.ranks.size();
  seen.summary += fmt::format(" {}{} {} that one file.", count < step.ranks.size() ? "At least " : "",
                              count_of(count, "rank"),
                              writes                                      ? "write"
                              : cost.operation == FileOperation::metadata ? "look up"
                                                                          : "read");
  seen.next_step += writes
                        ? " Give each rank a file of its own, or write the one collectively, as with MPI-IO."
                        : " If the ranks all need the same, let one read it and send it to the others.";
}

}  // namespace

std::optional<Observation> io_bound(const StepView& step) {
  const double io_us = step.time_in(Activity::io);
  const uint32_t line = heaviest_of(step.line_times(step.all(), Activity::io));
  if (line == no_location ||
      !reaches(io_us - wait_for_memory_us(step), step.time_us, step.thresholds.io_percent) ||
      io_on_one_rank(step))
    return std::nullopt;
  double read_bytes = 0;
  double written_bytes = 0;
  double other_bytes = 0;
  for (const RankView& rank : step.ranks) {
    const Moved& moved = rank.profile->moved;
    read_bytes += static_cast<double>(rank.profile->read_bytes());
    written_bytes += static_cast<double>(rank.profile->written_bytes());
    for (const Channel channel : {Channel::pipe, Channel::socket, Channel::terminal})
      other_bytes += static_cast<double>(moved.read[channel] + moved.written[channel]);
  }
  const std::optional<LeadingCause> leading = leading_cause(step);
  // stdio's own time looks the same whatever it writes to.
  if (!leading && other_bytes > 4 * (read_bytes + written_bytes)) return std::nullopt;

  Observation seen{
      fmt::format("I/O-bound: {} of the time goes to reading and writing, longest in {}.",
                  share_text(io_us, step.time_us), step.words_at(line)),
      fmt::format("Make {} move less data, or do it less often.", step.words_at(line)),
      fmt::format("The ranks read {} and wrote {}, at {}/s each while in I/O.", bytes_text(read_bytes),
                  bytes_text(written_bytes), bytes_text((read_bytes + written_bytes) / io_us * 1e6)),
      line, io_us};
  if (!leading) return seen;

  const FileCost& cost = leading->longest;
  if (const uint32_t caller = heaviest_of(by_program_line(step.profile, cost.use().callers_us));
      caller != no_location)
    seen.location = caller;
  const IoWords words = words_for(step, cost, step.words_at(seen.location));
  seen.summary = fmt::format("I/O-bound: {} of the time goes to I/O, most of it to {}, in {}.",
                             share_text(io_us, step.time_us), words.what, step.words_at(seen.location));
  seen.next_step = words.next_step;
  seen.cause = words.cause;
  if (cost.cause != IoCause::bandwidth) {
    seen.stake_us = std::min(io_us, leading->time_us);
    seen.evidence =
        fmt::format("Such calls took an estimated {} for each rank. The ranks read {} and wrote {}.",
                    duration_text(seen.stake_us / static_cast<double>(step.ranks.size())),
                    bytes_text(read_bytes), bytes_text(written_bytes));
  }
  add_sharing(step, cost, seen);
  return seen;
}

}  // namespace jobwake
