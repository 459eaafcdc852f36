#include "spank_plugin/collector/probes/costs/file_probe.hpp"

#include <fmt/format.h>

#include "lib/frames/waits.hpp"

namespace jobwake {
namespace {

constexpr size_t most_remembered = 4096;

}  // namespace

void FileProbe::name_file_system(uint32_t row, pid_t process, const std::string& real_path) {
  if (real_path.empty() || files_.record(row).path.empty() || typed_rows_.contains(row)) return;
  const std::string mounts = read_if_there(fmt::format("/proc/{}/mountinfo", process));
  if (mounts.empty()) return;
  typed_rows_.insert(row);
  files_.change(row).file_system = file_system_of(real_path, mounts);
}

uint32_t FileProbe::row_of(pid_t process, const SeenFile& file, const std::string& name,
                           FileOperation operation, uint32_t path) {
  if (name.empty()) {
    // A file that has been closed since is most likely one of those that this line has used before.
    const auto known = rows_by_caller_.find(path);
    const bool is_alike =
        known != rows_by_caller_.end() && files_.record(known->second).operation == operation;
    return is_alike && file.kind == SeenFile::Kind::unknown ? known->second : files_.row_of("", operation);
  }
  const uint32_t row = files_.row_of(name, operation);
  if (rows_by_caller_.size() >= most_remembered) rows_by_caller_.clear();
  rows_by_caller_[path] = row;
  if (file.kind == SeenFile::Kind::open) {
    name_file_system(row, process, file.path);
  } else if (file.is_looked_up || !typed_rows_.contains(row)) {
    checker_.offer({row, process, file.path, file.is_looked_up});
  }
  return row;
}

std::optional<FileProbe::Stay> FileProbe::stay_in_call(const LiveThread& thread, const SeenCall& seen,
                                                       const SeenFile& file, const std::string& name,
                                                       uint32_t path) {
  if (file.kind == SeenFile::Kind::none) return std::nullopt;
  return Stay{row_of(seen.process, file, name, seen.call.operation, path),
              {thread.log.rank(), path, seen.call.has_size ? seen.arguments[2] : 0}};
}

void FileProbe::on_samples(std::span<const Sample> samples) {
  std::map<std::tuple<pid_t, uint64_t, FileOperation>, std::pair<SeenFile, std::string>> by_descriptor;
  for (const Sample& sample : samples) {
    if (!sample.file_call || recorder_.paths().activity(sample.recorded_path) != Activity::io) continue;
    SeenCall seen{sample.thread->process->pid,     *sample.file_call, {}, true,
                  sample.registers[Registers::sp], sample.stack};
    for (size_t i = 0; i < std::size(Registers::system_call_arguments); ++i)
      seen.arguments[i] = sample.registers[Registers::system_call_arguments[i]];
    const auto [known, is_new] =
        by_descriptor.try_emplace({seen.process, seen.arguments[0], seen.call.operation});
    auto& [file, name] = known->second;
    if (is_new || seen.call.subject != FileCall::Subject::descriptor) {
      file = file_of(seen);
      name = late_names_.believed(seen, file);
    }
    if (const std::optional<Stay> stay = stay_in_call(*sample.thread, seen, file, name, sample.recorded_path))
      files_.add(stay->row, stay->use, sample.periods * recorder_.progress().sample_period_ns / 1000);
  }
}

std::optional<FileProbe::Stay> FileProbe::stay_in_wait(const LiveThread& thread,
                                                       const LookedAt::Blocked& wait) {
  if (recorder_.paths().activity(wait.path) != Activity::io) return std::nullopt;
  const pid_t process = thread.process->pid;
  if (const std::optional<FileCall> call = file_call_of_system_call(wait.name)) {
    const SeenCall seen{process, *call, wait.arguments};
    const SeenFile file = file_of(seen);
    return stay_in_call(thread, seen, file, file.path, wait.path);
  }
  const WaitKind kind = wait_kind_of(wait.name);
  if (kind == WaitKind::sync)
    return Stay{files_.row_of("", FileOperation::sync), {thread.log.rank(), wait.path}};
  if (kind != WaitKind::page_fault || thread.process->memory.swapped > 0) return std::nullopt;
  const auto [mapped, is_new] = mapped_files_.try_emplace(process);
  if (is_new) mapped->second = read_main_mapped_file(process);
  return Stay{row_of(process, {SeenFile::Kind::open, mapped->second}, mapped->second, FileOperation::mapped,
                     wait.path),
              {thread.log.rank(), wait.path}};
}

void FileProbe::on_look(const LiveThread& thread, const LookedAt& found) {
  std::optional<Stay> stay;
  if (const auto earlier = blocked_.extract(thread.tid)) {
    stay = earlier.mapped();
    if (found.earlier_us > 0) files_.add(stay->row, stay->use, found.earlier_us);
  }
  if (!found.wait) return;
  if (found.wait->is_new) stay = stay_in_wait(thread, *found.wait);
  if (!stay) return;
  files_.add(stay->row, stay->use, found.wait->time_us);
  blocked_[thread.tid] = *stay;
}

void FileProbe::after_survey() {
  std::erase_if(blocked_, [&](const auto& entry) { return table_.find(entry.first) == nullptr; });
  mapped_files_.clear();
}

void FileProbe::between_rounds(Instant now) {
  for (const NameCheck& check : checker_.take_answers(now)) {
    name_file_system(check.row, check.process, check.real_directory);
    if (!check.was_looked_up || !check.is_missing) continue;
    FileUse& record = files_.change(check.row);
    ++record.checked;
    record.missing += *check.is_missing ? 1 : 0;
  }
}

}  // namespace jobwake
