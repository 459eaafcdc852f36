#include "spank_plugin/cuda/work_totals.hpp"

#include <utility>

namespace jobwake {
namespace {

std::string_view copy_words(uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "between devices";
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN: return "unknown";
    default: return "within a device";
  }
}

}  // namespace

void WorkTotals::add(const auto& record, GpuWork::Kind kind, std::string_view name, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  name = name.substr(0, max_traced_name_bytes);
  auto known = name_numbers_.find(name);
  // Work that is flushed before its end has no times.
  if (record.start == 0 || record.end < record.start ||
      (known == name_numbers_.end() && names_.size() == max_traced_names)) {
    ++lost_records_;
    return;
  }
  if (known == name_numbers_.end()) {
    known = name_numbers_.emplace(name, names_.size() + 1).first;
    names_.push_back(&known->first);
  }
  const uint64_t launch = launch_word(record.correlationId);
  const auto path = static_cast<uint32_t>(launch >> 32 == record.correlationId ? launch : 0);
  const bool in_graph = record.graphId != 0;
  GpuWork& total =
      totals_
          .try_emplace({path, known->second, in_graph},
                       GpuWork{.path = path, .kind = kind, .name = known->second, .in_graph = in_graph})
          .first->second;
  ++total.count;
  total.time_ns += record.end - record.start;
  total.bytes += bytes;
}

/// Later releases of CUPTI add to the end of these records.
void WorkTotals::add(const CUpti_Activity& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    add(kernel, GpuWork::Kind::kernel, kernel.name ? kernel.name : "[unnamed]", 0);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
    add(copy, GpuWork::Kind::copy, copy_words(copy.copyKind), copy.bytes);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record);
    add(copy, GpuWork::Kind::copy, copy_words(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP), copy.bytes);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& fill = reinterpret_cast<const CUpti_ActivityMemset4&>(record);
    add(fill, GpuWork::Kind::copy, "memset", fill.bytes);
  }
}

void WorkTotals::add_lost(uint64_t count) {
  const std::lock_guard lock(mutex_);
  lost_records_ += count;
}

std::vector<std::string> WorkTotals::take(TraceMessage& message) {
  const std::lock_guard lock(mutex_);
  for (; names_told_ < names_.size(); ++names_told_) message.names.push_back(*names_[names_told_]);
  std::vector<std::string> kernels;
  for (const auto& [key, work] : std::exchange(totals_, {})) {
    message.work.push_back(work);
    if (work.kind == GpuWork::Kind::kernel) kernels.push_back(*names_[work.name - 1]);
  }
  message.lost_records = std::exchange(lost_records_, 0);
  return kernels;
}

}  // namespace jobwake
