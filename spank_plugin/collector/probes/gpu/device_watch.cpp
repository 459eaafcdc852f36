#include "spank_plugin/collector/probes/gpu/device_watch.hpp"

#include <dlfcn.h>
#include <thread>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/probes/gpu/device_choice.hpp"

namespace jobwake {
namespace {

/// NVML averages over a sixth of a second to a second.
constexpr Duration shortest_reading_interval = 200ms;
constexpr Duration longest_reading_interval = 1s;

}  // namespace

DeviceWatch::DeviceWatch(std::string library, Recorder& recorder)
    : library_(std::move(library)),
      recorder_(recorder),
      origin_(recorder.origin()),
      allocation_(gpu_allocation_of(recorder.step())) {
  for (const uint32_t index : allocation_.numbers)
    recorder_.gpu().set_device({.index = index, .allocated = true});
  if (!allocation_.numbers.empty()) start(library_);
}

void DeviceWatch::on_driver(const fs::path& library) {
  if (library.filename().native().starts_with("libcuda.so") && library.parent_path().filename() != "stubs")
    driver_directory_ = library.parent_path();
  start(library_);
}

void DeviceWatch::look_where_the_job_does(const ProcessTable& table) {
  // Code that the user chooses could read in those rings where a setuid program is mapped.
  if (recorder_.progress().forwards_samples) return;
  std::vector<fs::path> directories{driver_directory_};
  if (!table.threads().empty()) {
    const std::string variables = read_variables(table.threads().back()->process->pid);
    for (const std::string_view directory : split(field_text(variables, "LD_LIBRARY_PATH="), ':'))
      directories.emplace_back(directory);
  }
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    // A toolkit's stub prints a warning, and answers nothing.
    if (!directory.is_absolute() || directory.filename() == "stubs" || !tried_.insert(directory).second ||
        !fs::exists(directory / library_, ignored))
      continue;
    problem_.clear();
    started_ = has_answered_ = lacks_library_ = false;
    return start(directory / library_);
  }
}

void DeviceWatch::start(std::string library) {
  try {
    if (!started_ && !library_.empty()) {
      std::thread([this, name = std::move(library)] { watch(name); }).detach();
      started_ = true;
    }
  } catch (const std::system_error&) {
    recorder_.add_problem("the use of the GPUs is unknown: no thread could be started");
  }
}

void DeviceWatch::Watched::add(const Nvml::Reading& reading, uint64_t from_us, uint64_t until_us) {
  GpuDevice& record = device.record;
  record.bucket_us = std::max(record.bucket_us, to_us(longest_reading_interval));
  for (; until_us / record.bucket_us >= max_timeline_buckets; record.bucket_us *= 2) {
    std::vector<Bucket> wider((buckets.size() + 1) / 2);
    for (size_t i = 0; i < buckets.size(); ++i) {
      Bucket& sum = wider[i / 2];
      sum = {sum.observed_us + buckets[i].observed_us, sum.busy_us + buckets[i].busy_us,
             std::max(sum.memory_mib, buckets[i].memory_mib)};
    }
    buckets = std::move(wider);
  }
  buckets.resize(until_us / record.bucket_us + 1);
  for (size_t i = from_us / record.bucket_us; i < buckets.size(); ++i) {
    buckets[i].memory_mib = std::max(buckets[i].memory_mib, static_cast<uint32_t>(reading.used_bytes >> 20));
    if (!reading.busy_percent) continue;
    const uint64_t time_us =
        std::min(until_us, (i + 1) * record.bucket_us) - std::max(from_us, i * record.bucket_us);
    const uint64_t busy_us = time_us * *reading.busy_percent / 100;
    buckets[i].observed_us += time_us;
    record.observed_us += time_us;
    buckets[i].busy_us += busy_us;
    record.busy_us += busy_us;
  }
  pids = reading.pids;
}

void DeviceWatch::watch(const std::string& library) {
  const bool is_there = ::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
  try {
    const Nvml nvml(library);
    const std::vector<Nvml::Device> devices = choose_devices(nvml.devices(), allocation_);
    if (devices.empty()) fail("NVML does not show which are the step's");
    for (Instant last = Clock::now() - 1ms;;) {
      std::vector<Nvml::Reading> readings;
      readings.reserve(devices.size());
      for (const Nvml::Device& device : devices) readings.push_back(nvml.read(device));
      const Instant now = Clock::now();
      {
        const std::lock_guard lock(mutex_);
        for (size_t i = 0; i < devices.size(); ++i) {
          if (i == watched_.size()) watched_.push_back({devices[i]});
          watched_[i].add(readings[i], to_us(last - origin_), to_us(now - origin_));
        }
        has_answered_ = has_news_ = true;
      }
      first_read_.notify_all();
      last = now;
      std::this_thread::sleep_for(
          std::clamp((now - origin_) / 20, shortest_reading_interval, longest_reading_interval));
    }
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    problem_ = fmt::format("the use of the GPUs is unknown: {}", error.what());
    has_answered_ = true;
    lacks_library_ = !is_there;
    first_read_.notify_all();
  }
}

void DeviceWatch::record(const ProcessTable& table, Instant deadline) {
  std::unique_lock lock(mutex_);
  const auto await_answer = [&] {
    if (started_ && Clock::now() < deadline)
      first_read_.wait_until(lock, deadline, [&] { return has_answered_; });
  };
  await_answer();
  if (lacks_library_) look_where_the_job_does(table);
  await_answer();
  // Without an allocation, a driver's library may be a stub, and there may be no GPU at all.
  const bool is_expected = !allocation_.numbers.empty() || (lacks_library_ && !driver_directory_.empty());
  // The process that brings the library may have yet to start.
  const bool may_come = lacks_library_ && driver_directory_.empty() && !table.threads().empty();
  if (!problem_.empty() && is_expected && !may_come) recorder_.add_problem(std::exchange(problem_, ""));
  if (!std::exchange(has_news_, false)) return;
  for (Watched& each : watched_) {
    GpuDevice& known = each.device.record;
    for (const uint32_t pid : each.pids) known.used_by_job |= table.find(static_cast<pid_t>(pid)) != nullptr;
    if (!known.allocated && !known.used_by_job) continue;
    GpuDevice record = known;
    for (const Bucket& bucket : each.buckets) {
      record.busy_percent.push_back(static_cast<uint32_t>((bucket.busy_us * 100 + bucket.observed_us / 2) /
                                                          std::max<uint64_t>(1, bucket.observed_us)));
      record.memory_mib.push_back(bucket.memory_mib);
    }
    recorder_.gpu().set_device(std::move(record));
  }
}

}  // namespace jobwake
