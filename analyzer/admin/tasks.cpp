#include "analyzer/admin/tasks.hpp"

#include <fmt/format.h>

#include "analyzer/admin/store_setup.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

DoctorsPatient patient_of(const StoreChoice& choice) {
  return {choice.settings_file(), choice.store_override()};
}

std::vector<Check> examine(const StoreChoice& choice, const std::optional<std::string>& nodes,
                           const Words& slurm_options) {
  const DoctorsPatient patient = patient_of(choice);
  std::vector<Check> checks = check_this_machine(patient);
  if (!nodes) return checks;
  try {
    for (Check& check : check_nodes(patient, *nodes, slurm_options)) checks.push_back(std::move(check));
  } catch (const std::runtime_error& error) {
    checks.push_back({"nodes", Check::Status::problem, error.what(), "Mend that, and check them again."});
  }
  return checks;
}

PruneOutcome prune_store(const StoreChoice& choice, PruneRequest request) {
  const bool has_size_limit = request.max_bytes || request.max_user_bytes;
  if (!has_size_limit && choice.store_override().empty())
    request.max_personal_bytes = choice.settings().max_store_bytes();
  return prune(choice.store_path(), request);
}

ReadyStore make_store_ready(const StoreChoice& choice, const std::string& directory,
                            const std::string& group) {
  const std::string configured = choice.settings().store_path;
  fs::path store = directory.empty() ? choice.store_override() : fs::absolute(directory);
  if (store.empty()) store = configured;
  if (store.empty())
    fail("name the store's directory, as in: jobwake setup-store /shared/jobwake --group {}",
         shell_word(group));
  const gid_t admins = group_named(group);
  set_up_store(store, admins);
  ReadyStore ready{fmt::format(
      "{} is ready: all can record there, and the group {} can read what they record from now on.",
      printable(store.native()), printable(group_name(admins)))};
  std::error_code error;
  if (!fs::equivalent(store, configured, error))
    ready.next_step = "set `path` to it under [store] in /etc/jobwake.toml, and run `jobwake doctor`.";
  return ready;
}

}  // namespace jobwake
