// The subcommands that look after a site.

#include <fmt/format.h>

#include "analyzer/admin/store_setup.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/render/admin_formats.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

void doctor_command(const Arguments& arguments) {
  const DoctorsPatient patient{arguments.choice.settings_file(), arguments.choice.store_override()};
  if (arguments.on_node) return write_output(arguments, answer_from_node(patient));
  std::vector<Check> checks = check_this_machine(patient);
  try {
    if (arguments.nodes) {
      for (Check& check : check_nodes(patient, *arguments.nodes, arguments.command))
        checks.push_back(std::move(check));
    }
  } catch (const std::runtime_error& error) {
    checks.push_back({"nodes", Check::Status::problem, error.what(), "Mend that, and check them again."});
  }
  write_output(arguments, arguments.format == "json" ? checks_json(checks) : checks_text(checks));
  if (std::any_of(checks.begin(), checks.end(),
                  [](const Check& check) { return check.status == Check::Status::problem; }))
    fail("the doctor has found problems");
}

void prune_command(const Arguments& arguments) {
  // Nothing is removed unless that can be told.
  Output output(arguments);
  PruneRequest request = arguments.prune;
  const bool has_size_limit = request.max_bytes || request.max_user_bytes;
  if (!has_size_limit && arguments.choice.store_override().empty())
    request.max_personal_bytes = load_settings(arguments.choice.settings_file()).max_store_bytes();
  const PruneOutcome outcome = prune(arguments.choice.store_path(), request);
  output.add(arguments.format == "json" ? prune_json(outcome) : prune_text(outcome));
  output.finish();
  for (const std::string& problem : outcome.problems) warn(problem);
  if (!outcome.problems.empty()) fail("not all could be done");
}

void setup_store_command(const Arguments& arguments) {
  const std::string configured = load_settings(arguments.choice.settings_file()).store_path;
  fs::path store =
      arguments.directory.empty() ? arguments.choice.store_override() : fs::absolute(arguments.directory);
  if (store.empty()) store = configured;
  if (store.empty())
    fail("name the store's directory, as in: jobwake setup-store /shared/jobwake --group {}",
         shell_word(arguments.group));
  const gid_t group = group_named(arguments.group);
  set_up_store(store, group);
  std::string text = fmt::format(
      "{} is ready: all can record there, and the group {} can read what they record from now on.\n",
      printable(store.native()), printable(group_name(group)));
  std::error_code error;
  if (!fs::equivalent(store, configured, error))
    text += "Next: set `path` to it under [store] in /etc/jobwake.toml, and run `jobwake doctor`.\n";
  write_output(arguments, text);
}

}  // namespace jobwake
