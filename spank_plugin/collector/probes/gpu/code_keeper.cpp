#include "spank_plugin/collector/probes/gpu/code_keeper.hpp"

#include <thread>

#include "lib/gpu_code/architecture.hpp"
#include "lib/gpu_code/entry.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"
#include "spank_plugin/collector/probes/gpu/inventory.hpp"

namespace jobwake {
namespace {

/// A vendor's inventory is kept too, so that later jobs need not read its gigabyte again.
std::string inventory_name(const Module& module) {
  const std::string identity =
      module.build_id.empty() ? fmt::format("{} {}", module.path, module.modified_ns) : module.build_id;
  // An inventory with other fields needs another name.
  constexpr int edition = 2;
  return content_id(fmt::format("{} {} {} {}", identity, module.size_bytes, JOBWAKE_VERSION, edition)) +
         std::string(inventory_extension);
}

bool load_inventory(const fs::path& store, const std::string& name, GpuModule& record) {
  try {
    const std::string bytes = read_all(open_cubins(store).open(name).fd, max_inventory_bytes, name);
    const auto earlier = wire::Decoder(max_inventory_bytes).decode<GpuModule>(bytes);
    record.inventory = earlier.inventory;
    return record.read = earlier.read;
  } catch (const std::exception&) {
    return false;
  }
}

/// Opens its directory when it is first needed, and gives up at the first fault.
class CubinWriter {
 public:
  CubinWriter(const fs::path& store, CodeShelf& shelf) : store_(store), shelf_(shelf) {}

  void write(const std::string& name, const std::string& bytes) {
    try {
      if (!directory_ && fault_.empty()) directory_ = open_cubins(store_);
      if (fault_.empty()) shelf_.add(*directory_, name, bytes);
    } catch (const std::runtime_error& error) {
      fault_ = fmt::format("cubins did not reach the store: {}", error.what());
    }
  }

  /// With notes on what had to make way.
  std::vector<std::string> take_problems() {
    std::vector<std::string> problems = shelf_.take_notes();
    if (!fault_.empty()) problems.push_back(fault_);
    return problems;
  }

 private:
  const fs::path& store_;
  CodeShelf& shelf_;
  std::optional<OwnedDirectory> directory_;
  std::string fault_;
};

}  // namespace

CodeKeeper::Result CodeKeeper::read_module(const CodeModule& module, GpuModule record) {
  std::vector<std::string> problems;
  const std::string name = inventory_name(module.record());
  if (!record.vendor || !load_inventory(store_, name, record)) {
    CubinWriter writer(store_, shelf_);
    const auto keep = [&](const std::string& id, const std::string& bytes) { writer.write(id, bytes); };
    for (const std::string& problem : take_inventory(module.file()->bytes(), record, max_bytes_, keep))
      problems.push_back(fmt::format("{}: {}", record.path, problem));
    if (record.vendor && problems.empty()) writer.write(name, wire::encode(record));
    std::ranges::copy(writer.take_problems(), std::back_inserter(problems));
  }
  return [record = std::move(record), problems](Recorder& recorder) {
    recorder.gpu().set_module(record);
    for (const std::string& problem : problems) recorder.add_problem(problem);
  };
}

void CodeKeeper::consider(const std::shared_ptr<CodeModule>& module) {
  const Module& file = module->record();
  if (!modules_seen_.insert(file.id).second || !may_have_gpu_code(*module)) return;
  const GpuModule record{file.id, file.path, file.build_id, is_vendor_library(file.path)};
  recorder_.gpu().set_module(record);
  add([this, module, record] { return read_module(*module, record); }, !record.vendor);
}

void CodeKeeper::keep_traced(std::string cubin) {
  constexpr size_t max_traced_cubins = 4096;
  const KeptCubin kept{
      .id = content_id(cubin), .kind = "cubin", .arch = arch_of_cubin(cubin), .size_bytes = cubin.size()};
  if (kept.arch.empty() || traced_ids_.contains(kept.id)) return;
  if (traced_ids_.size() == max_traced_cubins || waiting_bytes_ > max_bytes_)
    return recorder_.add_problem(
        "some cubins that ran are not kept: they came faster than the store took them, or were too many");
  traced_ids_.insert(kept.id);
  recorder_.gpu().add_traced_cubin(kept);
  waiting_bytes_ += cubin.size();
  add(
      [this, id = kept.id, bytes = std::move(cubin)]() -> Result {
        CubinWriter writer(store_, shelf_);
        writer.write(id, bytes);
        waiting_bytes_ -= bytes.size();
        return [problems = writer.take_problems()](Recorder& recorder) {
          for (const std::string& problem : problems) recorder.add_problem(problem);
        };
      },
      true);
}

void CodeKeeper::add(Chore chore, bool urgent) {
  const std::lock_guard lock(mutex_);
  chores_.insert(urgent ? chores_.begin() : chores_.end(), std::move(chore));
  try {
    if (!working_) std::thread([this] { work(); }).detach();
    working_ = true;
  } catch (const std::system_error&) {
    return;  // The user may start no more threads. The module stays recorded as unread.
  }
}

void CodeKeeper::work() {
  std::unique_lock lock(mutex_);
  while (!chores_.empty()) {
    Chore chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    Result result;
    try {
      result = std::exchange(chore, nullptr)();
    } catch (const std::bad_alloc&) {
      result = [](Recorder& recorder) { recorder.add_problem("there was no memory to read some GPU code"); };
    }
    lock.lock();
    results_.push_back(std::move(result));
  }
  working_ = false;
  idle_.notify_all();
}

void CodeKeeper::record(Instant deadline) {
  std::unique_lock lock(mutex_);
  if (Clock::now() < deadline) idle_.wait_until(lock, deadline, [&] { return !working_; });
  for (const Result& result : std::exchange(results_, {})) result(recorder_);
}

}  // namespace jobwake
