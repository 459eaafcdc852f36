#include "lib/gpu_code/scan.hpp"

#include <fmt/format.h>

#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

constexpr size_t max_entries = 250'000;
constexpr size_t max_problems = 20;

}  // namespace

void GpuScan::add(GpuEntry entry) {
  note_progress(entry.payload.data());
  if (entry.size_bytes > max_gpu_entry_bytes) {
    return complain("the code", entry.payload.data(),
                    fmt::format("claims {} bytes, more than the limit of {} MiB", entry.size_bytes,
                                max_gpu_entry_bytes >> 20));
  }
  if (found_.entries.size() == max_entries) {
    ++unlisted_entries_;
    return;
  }
  entry.member = member_;
  entry.section = section_;
  entry.offset = offset_of(entry.payload.data());
  found_.entries.push_back(std::move(entry));
}

void GpuScan::complain(std::string_view thing, const char* place, std::string_view fault) {
  if (found_.problems.size() == max_problems) {
    ++unlisted_problems_;
    return;
  }
  found_.problems.push_back(fmt::format("{} at byte {}{} {}", thing, offset_of(place),
                                        member_.empty() ? "" : ", in " + member_ + ",", fault));
}

void GpuScan::note_progress(const char* place) {
  constexpr uint64_t most_resident_bytes = uint64_t{2} << 20;
  if (origin_ != Origin::mapped_file || offset_of(place) - pages_dropped_at_ < most_resident_bytes) return;
  pages_dropped_at_ = offset_of(place);
  drop_pages(file_);
}

FoundGpuCode GpuScan::finish() {
  if (origin_ == Origin::mapped_file) drop_pages(file_);
  if (unlisted_problems_ > 0)
    found_.problems.push_back(fmt::format("{} more places are damaged", unlisted_problems_));
  if (unlisted_entries_ > 0) {
    found_.problems.push_back(
        fmt::format("{} entries beyond the limit of {} are left out", unlisted_entries_, max_entries));
  }
  return std::move(found_);
}

}  // namespace jobwake
