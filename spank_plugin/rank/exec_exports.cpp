#include "spank_plugin/rank/exec_exports.hpp"

#include <unistd.h>

#include "lib/arch/freestanding.hpp"
#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/preloads.hpp"
#include "spank_plugin/rank/static_runtime.hpp"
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

/// Whether the loader would miss the library, in this program or in one that it starts.
bool leaves_our_files(const char* name, const char* search_path, char* const* arguments,
                      char* const* variables) {
  if (!may_make_calls || stands_aside()) return false;
  const std::string_view library = preloaded_path(variables);
  return !library.empty() &&
         (is_out_of_reach(library) || is_static_runtime({name, search_path, arguments}, library));
}

/// The variables are copied, because after a vfork they are the parent's too.
[[gnu::noinline]] int exec_without_us(ExecWithVariables* exec, const char* name, char* const* arguments,
                                      char* const* variables) {
  size_t count = 0;
  while (variables[count]) ++count;
  auto** const copies = static_cast<char**>(__builtin_alloca((count + 1) * sizeof(char*)));
  for (size_t i = 0; i < count; ++i) {
    copies[i] = variables[i];
    if (!after(variables[i], "LD_PRELOAD=")) continue;
    const size_t size = text_until(variables[i], 0).size() + 1;
    copies[i] = static_cast<char*>(__builtin_alloca(size));
    arch::copy_bytes(copies[i], variables[i], size);
  }
  copies[count] = nullptr;
  remove_own_preloads(copies);
  return exec(name, arguments, copies);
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
  if (leaves_our_files(path, nullptr, arguments, __environ))
    return exec_without_us(next_execve.get(), path, arguments, __environ);
  return next_execv.get()(path, arguments);
}

int execve(const char* path, char* const* arguments, char* const* variables) noexcept {
  if (leaves_our_files(path, nullptr, arguments, variables))
    return exec_without_us(next_execve.get(), path, arguments, variables);
  if (vouches) vouch_for(path, variables);
  return next_execve.get()(path, arguments, variables);
}

int execvp(const char* name, char* const* arguments) noexcept {
  if (leaves_our_files(name, variable_value("PATH"), arguments, __environ))
    return exec_without_us(next_execvpe.get(), name, arguments, __environ);
  return next_execvp.get()(name, arguments);
}

int execvpe(const char* name, char* const* arguments, char* const* variables) noexcept {
  if (leaves_our_files(name, variable_value("PATH"), arguments, variables))
    return exec_without_us(next_execvpe.get(), name, arguments, variables);
  return next_execvpe.get()(name, arguments, variables);
}
}
#pragma GCC visibility pop

}  // namespace jobwake::rank
