#include "spank_plugin/rank/next_symbol.hpp"

#include "spank_plugin/rank/modules.hpp"
#include "spank_plugin/rank/strings.hpp"
#include "spank_plugin/rank/symbol_table.hpp"

// The list of modules that the loader keeps for debuggers: glibc's, and musl's.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] extern r_debug glibc_debug asm("_r_debug");
[[gnu::weak, gnu::visibility("default")]] extern r_debug* musl_debug asm("_dl_debug_addr");
}

namespace jobwake::rank {
namespace {

bool is_libc(const SymbolTable& module) {
  return &musl_debug ? module.find("_dl_debug_state") != nullptr : equal(module.soname(), "libc.so.6");
}

class Search {
 public:
  Search(const char* name, Among among) : name_(name), among_(among) {}

  /// Takes the modules in load order. True once the function is found.
  bool visit(const SymbolTable& module, const ElfW(Dyn) * dynamic) {
    if (dynamic == _DYNAMIC) {
      past_own_ = true;
    } else if (is_wanted(module)) {
      found_ = module.find(name_);
    }
    return found_;
  }
  void* found() const { return found_; }

 private:
  bool is_wanted(const SymbolTable& module) const {
    if (among_ == Among::c_library) return is_libc(module) || equal(module.soname(), "libpthread.so.0");
    return among_ == Among::all_modules || past_own_;
  }

  const char* name_;
  Among among_;
  bool past_own_ = false;
  void* found_ = nullptr;
};

/// The modules up to libc and the loader came with the program and never go, so their part of the list needs
/// no lock. False if the search must go on beyond them.
bool search_lasting_modules(Search& search) {
  const r_debug* debug = &musl_debug ? musl_debug : &glibc_debug;
  bool past_libc = false;
  bool past_loader = false;
  for (const link_map* each = debug ? debug->r_map : nullptr; each; each = each->l_next) {
    if (past_libc && past_loader) return false;
    const SymbolTable module(each->l_addr, each->l_ld);
    if (search.visit(module, each->l_ld)) break;
    past_libc = past_libc || is_libc(module);
    past_loader = past_loader || each->l_addr == debug->r_ldbase;
  }
  return true;
}

}  // namespace

void* find_function(const char* name, Among among) {
  if (Search first(name, among); search_lasting_modules(first) || among == Among::c_library)
    return first.found();
  Search search(name, among);
  any_module([&](const dl_phdr_info& module) {
    const ElfW(Dyn)* dynamic = dynamic_section(module);
    return search.visit(SymbolTable(module.dlpi_addr, dynamic), dynamic);
  });
  return search.found();
}

bool runs_on_musl() { return &musl_debug != nullptr; }

bool module_exports(const void* address, const char* name) {
  return any_module(
      [&](const dl_phdr_info& module) { return contains(module, address) && symbols_of(module).find(name); });
}

}  // namespace jobwake::rank
