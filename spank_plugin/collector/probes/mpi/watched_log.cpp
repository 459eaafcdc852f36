#include "spank_plugin/collector/probes/mpi/watched_log.hpp"

#include "lib/sys/unicode.hpp"
#include "spank_plugin/collector/probes/mpi/log_reading.hpp"
#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake {
namespace {

/// Half of the least time after which a hang is suspected.
constexpr Duration still_after = 500ms;

std::string utf8_of(std::span<const char32_t> letters) {
  std::string text;
  for (const char32_t letter : letters) {
    if (letter == 0) break;
    append_utf8(text, letter);
  }
  return text;
}

}  // namespace

AttachedLog attach_log(int segment, pid_t process) {
  shmid_ds status{};
  if (::shmctl(segment, IPC_STAT, &status) != 0 || status.shm_cpid != process ||
      status.shm_segsz < sizeof(board::MpiLog))
    return nullptr;
  void* address = ::shmat(segment, nullptr, 0);
  return AttachedLog(reinterpret_cast<intptr_t>(address) == -1 ? nullptr
                                                               : static_cast<board::MpiLog*>(address));
}

WatchedLog::WatchedLog(AttachedLog log, std::shared_ptr<LiveProcess> process, uint32_t launcher, Instant now)
    : log_(std::move(log)),
      process_(std::move(process)),
      exec_count_(process_->exec_count),
      space_(process_->space),
      seat_(log_->launch, launcher, log_->communicators[0].size, log_->communicators[0].rank),
      recorded_(UINT64_MAX, 0, {}),
      changed_(now),
      record_{.process = process_->id, .launch = log_->launch, .launcher = launcher} {}

Frame WatchedLog::caller_of(const board::MpiSite& site) const {
  const uint32_t number = site.python_place;
  if (number == 0 || number > board::max_python_places) return frame_at(*space_, site.caller - 1);
  const board::PythonPlace& place = log_->python_places[number - 1];
  ScriptModule& scripts = ScriptModule::instance();
  return scripts.frame(scripts.add({utf8_of(place.function), utf8_of(place.file)}), place.line);
}

/// Soon after a site's first call, while its module is still mapped.
void WatchedLog::name_sites(Recorder& recorder) {
  record_.sites.resize(std::max<size_t>(record_.sites.size(), log_->sites.size()));
  for (uint32_t place = 0; place < record_.sites.size(); ++place) {
    if (record_.sites[place].path != complete_root) continue;
    const board::MpiSite& site = log_->sites[place];
    const Frame caller = site.key == 0 ? Frame() : caller_of(site);
    if (caller.module) record_.sites[place].path = recorder.add_path({{caller}});
  }
}

void WatchedLog::count_collective_calls(Recorder& recorder) {
  uint64_t calls = 0;
  for (uint32_t place = 0; place < std::min(log_->communicator_count.load(), board::max_communicators);
       ++place)
    calls += log_->communicators[place].calls;
  // The sum falls when a communicator's place is used again.
  recorder.costs().add_collective_calls(calls - std::min(calls, collective_calls_));
  collective_calls_ = calls;
}

void WatchedLog::follow(Recorder& recorder, const TickClock& clock, Instant now) {
  count_collective_calls(recorder);
  if (process_->exec_count == exec_count_) space_ = process_->space;
  if (const State state = read_state(); std::exchange(state_, state) != state) changed_ = now;
  is_still_ = now - changed_ >= still_after;
  name_sites(recorder);
  lateness_.add(std::exchange(recorder.recent_work()[process()], {}), *log_, clock);
}

/// One that cannot be read now stays as it was, which is still true of its earlier calls.
void WatchedLog::read_communicators(bool with_flows) {
  const uint32_t count = std::min(log_->communicator_count.load(), board::max_communicators);
  for (uint32_t place = 0; place < count; ++place) {
    std::optional<MpiCommunicator> read = read_communicator(log_->communicators[place]);
    if (read && read->id != 0) {
      if (with_flows) read_flows(*log_, log_->communicators[place], *read);
      record_.communicators.resize(std::max<size_t>(record_.communicators.size(), place + 1));
      record_.communicators[place] = std::move(*read);
    } else if (place < record_.communicators.size()) {
      record_.communicators[place].counts_messages = false;
    } else {
      return;
    }
  }
}

void WatchedLog::record(Recorder& recorder, const TickClock& clock) {
  const bool is_final = has_finalized();
  read_communicators(is_still_ || is_final);
  record_.blocked = is_still_ ? read_blocking_call(*log_) : std::nullopt;
  record_.finalize_site = log_->finalize_site;
  record_.stage = static_cast<MpiStage>(std::get<board::MpiLog::Stage>(state_));
  // If it has gone on meanwhile, the parts do not fit together.
  if (read_state() != state_) {
    is_still_ = false;
    record_.stage = MpiStage::running;
  }
  record_.is_still = is_still_;
  record_.is_comparable = !log_->is_spoilt && !has_twin_;
  recorded_ = state_;

  // After the communicators, so that it has each site that they name.
  name_sites(recorder);
  for (uint32_t place = 0; place < record_.sites.size(); ++place) {
    const board::MpiSite& site = log_->sites[place];
    record_.sites[place] = {
        site.function, record_.sites[place].path,     site.size_class, site.count,
        site.bytes,    clock.nanoseconds(site.ticks), site.late_count, clock.nanoseconds(site.late_ticks)};
  }
  record_.extra_work_us = clock.nanoseconds(extra_work_ticks(*log_)) / 1000;
  MpiProcess whole = record_;
  constexpr uint64_t notable_part = 1000;
  if (whole.extra_work_us * notable_part > recorder.offset_us(Clock::now())) lateness_.write(whole);
  recorder.runtimes().set(std::move(whole));
}

}  // namespace jobwake
