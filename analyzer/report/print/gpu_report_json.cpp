#include "analyzer/account/own_code.hpp"
#include "analyzer/account/print/gpu_words.hpp"
#include "analyzer/account/print/job_json.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/report/print/gpu_report.hpp"
#include "analyzer/symbols/demangle.hpp"

namespace jobwake {
namespace {

constexpr size_t most_gpu_timelines = 256;

Json device_json(const GpuUse& gpu, bool with_timeline) {
  const GpuDevice& device = gpu.device;
  const auto if_described = [&](const auto& value) { return device.uuid.empty() ? Json() : Json(value); };
  const auto if_observed = [&](double share) { return device.observed_us == 0 ? Json() : Json(share); };
  Json object;
  object["node"] = gpu.node;
  object["index"] = device.index;
  object["uuid"] = or_null(device.uuid);
  object["name"] = or_null(device.name);
  object["arch"] = or_null(device.arch);
  object["allocated"] = device.allocated;
  object["used"] = if_described(device.used_by_job || device.busy_us > 0);
  object["busy_share"] = if_observed(ratio(device.busy_us, device.observed_us));
  object["observed_seconds"] = to_seconds(device.observed_us);
  object["memory_bytes"] = if_described(device.memory_bytes);
  object["peak_memory_bytes"] = if_described(gpu.peak_memory_bytes);
  Json& timeline = object["timeline"] = with_timeline ? Json::array() : Json();
  for (const GpuUse::Point& point : std::span(gpu.timeline).first(with_timeline ? gpu.timeline.size() : 0)) {
    timeline.push_back({{"seconds", to_seconds(point.time_us)},
                        {"busy_share", if_observed(point.busy_percent / 100.0)},
                        {"memory_bytes", uint64_t{point.memory_mib} << 20}});
  }
  return object;
}

void add_amounts(Json& object, const GpuAmounts& amounts, bool traced, bool is_copy) {
  const auto if_traced = [&](const auto& value) { return traced ? Json(value) : Json(); };
  object["gpu_seconds"] = if_traced(static_cast<double>(amounts.time_ns) / 1e9);
  object["count"] = if_traced(amounts.count);
  object["graph_count"] = if_traced(amounts.graph_count);
  object[is_copy ? "bytes" : "launch_seconds"] =
      is_copy ? Json(amounts.bytes) : Json(to_seconds(amounts.cpu_us));
}

void add_launches(Json& object, const GpuOperation& each, const Profile& profile, bool is_copy) {
  add_amounts(object, each.amounts, profile.gpu.traced, is_copy);
  Json& launches = object["launches"] = Json::array();
  for (const Launch& launch : each.launches) {
    Json& entry = launches.emplace_back();
    add_amounts(entry, launch.amounts, profile.gpu.traced, is_copy);
    Json& frames = entry["frames"] = Json::array();
    for (const uint32_t site : call_sites_above(profile, launch.node))
      frames.push_back(frame_json(profile.names, site));
  }
}

Json kernel_json(const GpuOperation& each, const Profile& profile) {
  Json object;
  object["name"] = demangle(each.name);
  object["symbol"] = each.name;
  object["own"] = each.own;
  object["arch"] = each.cubin ? Json(each.cubin->kept.arch) : Json();
  object["cubin"] = each.cubin ? Json(each.cubin->kept.id) : Json();
  object["module"] = each.cubin ? or_null(each.cubin->module) : Json();
  add_kernel_needs(object, each.kernel ? &*each.kernel : nullptr);
  add_launches(object, each, profile, false);
  return object;
}

}  // namespace

Json gpu_json(const Profile& profile) {
  const GpuProfile& gpu = profile.gpu;
  Json devices = Json::array();
  for (const GpuUse& each : gpu.gpus)
    devices.push_back(device_json(each, devices.size() < most_gpu_timelines));
  Json kernels = Json::array();
  for (const GpuOperation& each : gpu.kernels) kernels.push_back(kernel_json(each, profile));
  Json copies = Json::array();
  for (const GpuOperation& each : gpu.copies) {
    copies.emplace_back()["kind"] = each.name;
    add_launches(copies.back(), each, profile, true);
  }
  return {{"traced", gpu.traced},          {"lost_records", gpu.lost_records},
          {"devices", std::move(devices)}, {"kernels", std::move(kernels)},
          {"copies", std::move(copies)},   {"modules", modules_json(gpu.modules)}};
}

}  // namespace jobwake
