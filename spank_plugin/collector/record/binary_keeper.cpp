#include "spank_plugin/collector/record/binary_keeper.hpp"

#include "lib/recording/store.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Without either section it has no lines to lose.
bool is_worth_keeping(const CodeModule& module) {
  const std::string& path = module.record().path;
  const bool of_the_system =
      path.starts_with("/usr/") || path.starts_with("/lib") || path.starts_with("/bin/");
  return !base_name(path).starts_with("libjobwake_") && !(::geteuid() == 0 && of_the_system) &&
         module.has_or_names_debug_information();
}

}  // namespace

void BinaryKeeper::consider(const std::shared_ptr<CodeModule>& module) {
  const Module& record = module->record();
  if (!module->is_callers_own() || record.build_id.empty() || record.size_bytes > max_bytes_ ||
      !build_ids_.insert(record.build_id).second)
    return;
  if (is_worth_keeping(*module)) noted_.push_back(module);
}

void BinaryKeeper::copy(Instant deadline) {
  const auto finished = [&] {
    return !copying_.valid() || copying_.wait_until(deadline) == std::future_status::ready;
  };
  if (!finished() || noted_.empty()) return;
  // A failure is dropped with the future: the recording's own way to the store reports what is wrong with it.
  try {
    copying_ =
        std::async(std::launch::async, [store = store_, modules = std::exchange(noted_, {})]() mutable {
          const OwnedDirectory directory = open_binaries(store);
          for (const auto& module : std::exchange(modules, {}))
            directory.add_once(module->record().build_id, module->file()->bytes());
        });
  } catch (const std::system_error&) {
    return;  // The user may start no more threads.
  }
  finished();
}

}  // namespace jobwake
