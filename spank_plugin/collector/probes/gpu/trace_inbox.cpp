#include "spank_plugin/collector/probes/gpu/trace_inbox.hpp"

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/protocol/sized.hpp"

namespace jobwake {
namespace {

bool is_of_the_tracer(const Frame& frame) {
  const std::string_view name = frame.module ? base_name(frame.module->record().path) : "";
  return name.starts_with("libjobwake_cuda") || name.starts_with("libcupti");
}

python::Calls calls_of(const TracedPath& traced) {
  python::Calls calls;
  for (const TracedCall& call :
       std::span(traced.python_calls).last(std::min(traced.python_calls.size(), max_path_frames)))
    calls.push_back({{ScriptModule::instance().add({call.function, call.file})}, call.line, call.from_c});
  return calls;
}

}  // namespace

TraceInbox::TraceInbox(const SharedBoard& shared, uint64_t max_cubin_bytes, ProcessTable& table,
                       Recorder& recorder, CodeKeeper& keeper)
    : shared_(shared),
      max_message_bytes_(max_cubin_bytes + (uint64_t{32} << 20)),
      table_(table),
      recorder_(recorder),
      keeper_(keeper) {
  recorder.progress().traces_gpu = true;
}

uint32_t TraceInbox::path_id(Sender& sender, const TracedPath& traced) {
  const LiveProcess& process = *sender.process;
  CallPath path{.complete = traced.complete && traced.return_addresses.size() <= max_path_frames};
  for (const uint64_t address :
       std::span(traced.return_addresses).first(std::min(traced.return_addresses.size(), max_path_frames))) {
    path.frames.push_back(frame_at(*process.space, address - 1));
  }
  path.frames.erase(path.frames.begin(), std::ranges::find_if_not(path.frames, is_of_the_tracer));
  if (!traced.python_calls.empty())
    sender.python.complete_told(*process.space, process.pid, path, calls_of(traced));
  return recorder_.launch_path(process.id, path);
}

void TraceInbox::record(Sender& sender, TraceMessage message) {
  constexpr size_t max_problem_bytes = 500;
  if (sender.paths.size() + message.paths.size() > max_traced_paths + 1 ||
      sender.names.size() + message.names.size() > max_traced_names + 1)
    fail("it has too many paths or names");
  // The signal source hears of a library only at the next survey.
  if (!message.paths.empty() && recorder_.progress().source == "signal")
    table_.reread_mappings(*sender.process);
  for (const TracedPath& path : message.paths) sender.paths.push_back(path_id(sender, path));
  for (const std::string& name : message.names)
    sender.names.push_back(recorder_.gpu().name_id(name.substr(0, max_traced_name_bytes)));
  uint64_t& lost = recorder_.progress().lost_gpu_records;
  lost += message.lost_records;
  for (GpuWork work : message.work) {
    work.rank = recorder_.process(sender.process->id).rank;
    work.path = work.path == 0 ? path_id(sender, {}) : sender.paths.at(work.path);
    work.name = sender.names.at(work.name);
    if (work.name == 0 || !recorder_.gpu().add_work(work)) lost += work.count;
  }
  for (const std::string& problem : message.problems)
    recorder_.add_problem(problem.substr(0, max_problem_bytes));
  if (!message.cubin.empty()) keeper_.keep_traced(std::move(message.cubin));
}

void TraceInbox::read_messages(Sender& sender) {
  std::string_view rest = sender.unread;
  while (auto message = take_sized<TraceMessage>(rest, max_message_bytes_))
    record(sender, std::move(*message));
  if (rest.size() < sender.unread.size()) std::string(rest).swap(sender.unread);
}

bool TraceInbox::take(const board::Parcel& parcel) {
  const pid_t pid = parcel.pid;
  if (parcel.number == 0) {
    ++recorder_.progress().tracer_starts;
    senders_.erase(pid);
    const LiveThread* thread = table_.find(pid);
    if (thread) senders_[pid].process = thread->process;
    if (!thread)
      recorder_.add_problem(
          "the GPU work of some processes is not recorded: they have a pid namespace of their own");
  }
  const auto found = senders_.find(pid);
  if (found == senders_.end() || parcel.number != found->second.next_parcel) return false;
  Sender& sender = found->second;
  ++sender.next_parcel;
  sender.unread.append(parcel.bytes, std::min<size_t>(parcel.size, sizeof parcel.bytes));
  try {
    read_messages(sender);
  } catch (const std::exception& error) {
    recorder_.add_problem(fmt::format("a process's GPU trace is damaged, and ends early: {}", error.what()));
    senders_.erase(found);
  }
  return true;
}

std::vector<uint32_t> TraceInbox::full_places() const {
  std::vector<uint32_t> places;
  for (uint32_t place = 0; place < shared_.parcel_count(); ++place) {
    if (shared_->parcel_places.fills[place] == board::Fill::full) places.push_back(place);
  }
  return places;
}

void TraceInbox::drain(const std::vector<uint32_t>& places) {
  std::multimap<uint32_t, uint32_t> by_number;
  for (const uint32_t place : places) by_number.emplace(shared_.parcel(place).number, place);
  for (const auto& [number, place] : by_number) {
    // The one before it may have been filled just after its place was looked at.
    if (!take(shared_.parcel(place)) && !put_off_[place]) {
      put_off_[place] = true;
      continue;
    }
    put_off_[place] = false;
    shared_->parcel_places.fills[place] = board::Fill::free;
  }
  std::erase_if(senders_, [&](const auto& entry) { return entry.second.process.use_count() == 1; });
}

}  // namespace jobwake
