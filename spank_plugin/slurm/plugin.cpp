#include "spank_plugin/slurm/plugin.h"

#include <memory>

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/slurm/in_launcher.hpp"
#include "spank_plugin/slurm/in_stepd.hpp"

namespace jobwake {
namespace {

struct State {
  Request request;
  std::optional<InLauncher> launcher;
  std::optional<InStepd> stepd;
};

/// Never destroyed: srun calls the last callback from an exit handler that runs after static destructors,
/// and a fork of slurmstepd that calls exit must not stop the collector.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

/// An exception must not reach Slurm's C.
bool guarded(const auto& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    slurm_error("jobwake: %s", printable(error.what()).c_str());
    return false;
  }
}

std::string settings_file_in(std::span<char*> arguments) {
  constexpr std::string_view key = "config=";
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(key)) return std::string(argument.substr(key.size()));
    slurm_info("jobwake: plugstack.conf has the unknown argument '%s'; the only one is config=FILE",
               argument.data());
  }
  return installed_settings_file();
}

}  // namespace
}  // namespace jobwake

using jobwake::guarded;
using jobwake::state;

int jobwake_on_option(const char* argument, int remote) {
  const bool accepted = guarded([&] {
    state().request.options = argument ? argument : "";
    if (!remote) jobwake::parse_options(*state().request.options);
  });
  return accepted || remote ? 0 : -1;
}

void jobwake_on_options_read(spank_t spank, int argc, char** argv) {
  guarded([&] {
    state().request.settings_file = jobwake::settings_file_in({argv, static_cast<size_t>(argc)});
    if (spank_context() == S_CTX_LOCAL && state().request.options) jobwake::tell_nodes_of_output();
    if (spank_context() == S_CTX_REMOTE) state().stepd.emplace(spank, state().request);
  });
}

void jobwake_on_step_created(spank_t spank) {
  guarded([&] {
    if (!state().launcher) state().launcher.emplace(spank, state().request);
  });
}

void jobwake_on_task_forked(spank_t spank) {
  guarded([&] {
    if (state().stepd) state().stepd->on_task_forked(spank);
  });
}

void jobwake_in_task(spank_t spank) {
  guarded([&] {
    if (state().stepd) state().stepd->prepare_task(spank);
  });
}

void jobwake_on_task_exit(spank_t spank) {
  guarded([&] {
    if (state().stepd) state().stepd->on_task_exit(spank);
  });
}

void jobwake_on_exit() {
  guarded([&] {
    if (state().stepd) state().stepd->finish();
    if (state().launcher) state().launcher->print_closing_lines();
  });
}
