#include "spank_plugin/collector/probes/binary_probe.hpp"

#include <fmt/format.h>

#include "lib/recording/store.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/lost_pages.hpp"

namespace jobwake {
namespace {

/// Half of what a failing thread waits for.
constexpr Duration longest_wait_at_failure = 10s;
constexpr std::string_view file_was_gone = "its file was gone or cut short before it was copied";

/// Without either section it has no lines to lose.
bool is_worth_keeping(const CodeModule& module) {
  const std::string& path = module.record().path;
  const bool of_the_system =
      !module.record().in_container && starts_with_any(path, {"/usr/", "/lib", "/bin/"});
  return !base_name(path).starts_with("libjobwake_") && !(::geteuid() == 0 && of_the_system) &&
         module.has_or_names_debug_information();
}

std::string not_kept(std::string_view name, std::string_view cause) {
  return fmt::format("no copy of {} is kept, so a rebuild will cost this job its source lines: {}", name,
                     cause);
}

}  // namespace

BinaryProbe::BinaryProbe(const ProbeContext& context)
    : store_(context.store),
      max_bytes_(uint64_t{context.settings.max_binary_mib.value_or(0)} << 20),
      recorder_(context.recorder),
      scheduler_(context.scheduler),
      shelf_(store_, context.settings.max_store_bytes()),
      trim_is_due_(context.settings.max_store_bytes().has_value()) {}

void BinaryProbe::on_module(const std::shared_ptr<CodeModule>& module) {
  const Module& record = module->record();
  if (max_bytes_ == 0 || !(module->is_callers_own() || record.in_container) || record.build_id.empty())
    return;
  if (!build_ids_.insert(record.build_id).second || !is_worth_keeping(*module)) return;
  if (record.size_bytes > max_bytes_) {
    recorder_.add_problem(not_kept(base_name(record.path), "it is larger than [store] max_binary_mib"));
  } else {
    noted_.push_back(module);
    keeps_from_container_ |= record.in_container;
  }
}

std::optional<std::string> BinaryProbe::copy(const CodeModule& module, const OwnedDirectory& directory) {
  const std::string_view bytes = module.file()->bytes();
  if (may_have_lost_pages(bytes)) return std::string(file_was_gone);
  try {
    shelf_.add(directory, module.record().build_id, bytes);
  } catch (const std::system_error& error) {
    return error.code().value() == EFAULT ? std::string(file_was_gone) : error.what();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return std::nullopt;
}

std::vector<std::string> BinaryProbe::keep(Modules modules, const std::optional<std::string>& trim_for_job) {
  std::optional<OwnedDirectory> directory;
  try {
    if (trim_for_job) shelf_.trim_store(*trim_for_job);
    if (!modules.empty()) directory = open_binaries(store_);
  } catch (const std::runtime_error&) {
    // The recording's own way to the store reports what is wrong with that.
    modules.clear();
  }
  // One note for each cause, however many libraries a job has.
  std::map<std::string, std::vector<std::string>> names_by_cause;
  for (const auto& module : modules) {
    if (const std::optional<std::string> cause = copy(*module, *directory))
      names_by_cause[*cause].emplace_back(base_name(module->record().path));
  }
  std::vector<std::string> problems = shelf_.take_notes();
  for (const auto& [cause, names] : names_by_cause) {
    const std::string more = names.size() == 1 ? "" : fmt::format(" or of {} more", names.size() - 1);
    problems.push_back(not_kept(names.front() + more, cause));
  }
  return problems;
}

bool BinaryProbe::collect(Instant deadline) {
  if (!copying_.valid()) return true;
  if (copying_.wait_until(deadline) != std::future_status::ready) return false;
  try {
    for (const std::string& problem : copying_.get()) recorder_.add_problem(problem);
  } catch (const std::bad_alloc&) {
    recorder_.add_problem("there was no memory to keep copies of the job's programs");
  }
  return true;
}

void BinaryProbe::record_results(Instant deadline) {
  if (!collect(deadline) || (noted_.empty() && !trim_is_due_)) return;
  std::optional<std::string> trim_for_job;
  if (std::exchange(trim_is_due_, false)) trim_for_job = recorder_.step().job;
  try {
    copying_ =
        std::async(std::launch::async, &BinaryProbe::keep, this, std::exchange(noted_, {}), trim_for_job);
  } catch (const std::system_error&) {
    return;  // The user may start no more threads.
  }
  collect(deadline);
}

void BinaryProbe::answer() {
  if (!has_fatal_failure_ || !std::exchange(keeps_from_container_, false)) return;
  scheduler_.sample_while_waiting(Clock::now() + longest_wait_at_failure, [this](Instant until) {
    record_results(until);
    return !copying_.valid();
  });
}

}  // namespace jobwake
