#include "spank_plugin/rank/mpi/hooks.hpp"

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/mpi/calls.hpp"
#include "spank_plugin/rank/mpi/imports.hpp"
#include "spank_plugin/rank/mpi/library.hpp"
#include "spank_plugin/rank/mpi/log.hpp"
#include "spank_plugin/rank/mpi/python_caller.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/strings.hpp"

// See mpi_entry.cpp.
extern "C" {
[[gnu::visibility("hidden")]] extern char jobwake_mpi_stubs[];
[[gnu::visibility("hidden")]] extern char jobwake_fortran_stubs[];
JOBWAKE_LARGE void* jobwake_fortran_targets[jobwake::arch::mpi_stub_count];
}

namespace jobwake::rank {
namespace {

JOBWAKE_LARGE Hook hooks[arch::mpi_stub_count];
JOBWAKE_LARGE dl_phdr_info mpi_module;
uint64_t loads_seen;
bool hooks_all;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

const char* after_in_lower_case(const char* text, const char* prefix) {
  for (; *prefix; ++text, ++prefix) {
    if (*text != lower(*prefix)) return nullptr;
  }
  return text;
}

bool is_wanted(const MpiFunction& function) { return hooks_all || function.role >= MpiRole::start; }

/// Its target is null if the name is of no such function.
Hook hook_named(const char* name) {
  const char* own_name = after(name + (*name == 'P' ? 1 : 0), "MPI_");
  for (uint16_t number = 0; own_name && number < mpi_function_count; ++number) {
    const char* rest = after(own_name, mpi_functions[number].name);
    if (rest && (!*rest || equal(rest, "_c")) && is_wanted(mpi_functions[number]))
      return {symbols_of(mpi_module).find(name), number, *rest != 0};
  }
  return {};
}

bool is_fortran_binding(const char* name) {
  static constexpr char endings[][14] = {"_", "_f08_", "_f08ts_", "_f08ts_large_", "_f08_large_"};
  const char* own_name = hooks_all ? after(name, "mpi_") : nullptr;
  for (uint32_t number = 0; own_name && number < mpi_function_count; ++number) {
    const MpiFunction& function = mpi_functions[number];
    const char* rest = after_in_lower_case(own_name, function.name);
    for (const char* ending : endings) {
      if (rest && equal(rest, ending)) return true;
    }
  }
  return false;
}

/// Null unless it is certain, since a module may have a search path of its own.
void* target_of(const Import& import) {
  if (import.is_bound) return *import.slot;
  void* found = nullptr;
  const bool has_several = any_module([&](const dl_phdr_info& module) {
    void* function = symbols_of(module).find(import.name);
    if (function && found) return true;
    if (function) found = function;
    return false;
  });
  return has_several ? nullptr : found;
}

void* stub_for(const Hook& wanted) {
  for (uint32_t number = 0; number < arch::mpi_stub_count; ++number) {
    Hook& hook = hooks[number];
    if (!hook.target) hook = wanted;
    if (hook == wanted) return jobwake_mpi_stubs + size_t{number} * arch::mpi_stub_bytes;
  }
  return nullptr;
}

void* fortran_stub_for(void* wanted) {
  for (uint32_t number = 0; number < arch::mpi_stub_count; ++number) {
    void*& target = jobwake_fortran_targets[number];
    if (!target) target = wanted;
    if (target == wanted) return jobwake_fortran_stubs + size_t{number} * arch::mpi_stub_bytes;
  }
  return nullptr;
}

bool is_fortran_stub(void* address) {
  return static_cast<uint64_t>(static_cast<char*>(address) - jobwake_fortran_stubs) <
         uint64_t{arch::mpi_stub_count} * arch::mpi_stub_bytes;
}

void hook_import(const dl_phdr_info& module, const Import& import) {
  if (const Hook hook = hook_named(import.name); hook.target && target_of(import) == hook.target) {
    void* stub = stub_for(hook);
    if (!stub || !redirect(module, import, stub)) spoil_mpi_log();
  } else if (is_fortran_binding(import.name)) {
    void* target = target_of(import);
    void* stub = target && !is_fortran_stub(target) ? fortran_stub_for(target) : nullptr;
    if (stub) redirect(module, import, stub);
  }
}

bool has_in_path(const dl_phdr_info& module, const char* part) {
  for (const char* rest = module.dlpi_name; rest && *rest; ++rest) {
    if (after(rest, part)) return true;
  }
  return false;
}

void hook_module(const dl_phdr_info& module) {
  // What MPI and its plugins call of their own accord is no call of the program's.
  if (module.dlpi_phdr == mpi_module.dlpi_phdr || has_in_path(module, "/mca_")) return;
  if (has_in_path(module, "/mpi4py/MPI.")) note_mpi4py(module);
  for_each_import(module, hook_import);
}

/// A tool may have PMPI_Init too, but has no reason to have the other.
bool is_mpi(const dl_phdr_info& module) {
  const SymbolTable symbols = symbols_of(module);
  return symbols.find("PMPI_Init") && symbols.find("PMPI_Initialized");
}

/// False if there is none. Before MPI_Init a program may unload one, and try another.
bool find_mpi(bool& is_new) {
  return any_module([&](const dl_phdr_info& module) {
    if (!is_mpi(module)) return false;
    is_new = module.dlpi_phdr != mpi_module.dlpi_phdr;
    arch::copy_bytes(&mpi_module, &module, offsetof(dl_phdr_info, dlpi_adds));
    if (!mpi_log) mpi_library.identify(symbols_of(module));
    return true;
  });
}

}  // namespace

void hook_mpi_in_new_modules() {
  uint64_t loads = 0;
  any_module([&](const dl_phdr_info& module) {
    loads = module.dlpi_adds;
    return true;
  });
  const uint64_t new_count = loads - loads_seen;
  loads_seen = loads;
  bool is_new = false;
  if (new_count == 0 || !find_mpi(is_new)) return;
  const CallsAllowed allowed;
  const board::Board* shared = allowed ? watching() : nullptr;
  if (!shared) return spoil_mpi_log();
  hooks_all = shared->logs_mpi && mpi_library.is_known();

  uint64_t left = 0;
  any_module([&](const dl_phdr_info& /*module*/) { return ++left == 0; });
  any_module([&](const dl_phdr_info& module) {
    if (left-- <= new_count || is_new) hook_module(module);
    return false;
  });
}

}  // namespace jobwake::rank

extern "C" int jobwake_call_mpi(uint32_t stub, const jobwake::arch::WordCall& call) {
  return jobwake::rank::call_mpi(jobwake::rank::hooks[stub], call);
}
