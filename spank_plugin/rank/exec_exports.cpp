#include "spank_plugin/rank/exec_exports.hpp"

#include <unistd.h>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/preloads.hpp"
#include "spank_plugin/rank/voucher.hpp"

namespace jobwake::rank {
namespace {

using Exec = int(const char*, char* const*);
using ExecWithVariables = int(const char*, char* const*, char* const*);

constinit Next<Exec> next_execv("execv");
constinit Next<ExecWithVariables> next_execve("execve");
constinit Next<Exec> next_execvp("execvp");
constinit Next<ExecWithVariables> next_execvpe("execvpe");

bool may_make_calls;
/// For the programs that it starts, as a shell does.
bool vouches;

[[gnu::noinline]] void before_exec(char* const* variables) {
  if (may_make_calls && !stands_aside()) remove_preloads_out_of_reach(variables);
}

}  // namespace

void watch_execs(bool has_board) {
  may_make_calls = has_board;
  vouches = has_board && is_shell();
  // Each fork would otherwise look this up for itself.
  if (vouches) next_execve.get();
}

#pragma GCC visibility push(default)
extern "C" {

int execv(const char* path, char* const* arguments) noexcept {
  before_exec(__environ);
  return next_execv.get()(path, arguments);
}

int execve(const char* path, char* const* arguments, char* const* variables) noexcept {
  before_exec(variables);
  if (vouches) vouch_for(path, variables);
  return next_execve.get()(path, arguments, variables);
}

int execvp(const char* name, char* const* arguments) noexcept {
  before_exec(__environ);
  return next_execvp.get()(name, arguments);
}

int execvpe(const char* name, char* const* arguments, char* const* variables) noexcept {
  before_exec(variables);
  return next_execvpe.get()(name, arguments, variables);
}
}
#pragma GCC visibility pop

}  // namespace jobwake::rank
