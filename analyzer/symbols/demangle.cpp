#include "analyzer/symbols/demangle.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

std::string_view without_clone_suffix(std::string_view symbol) {
  for (const std::string_view mark :
       {".cold", ".isra", ".constprop", ".part", ".lto_priv", ".llvm", ".localalias"}) {
    for (size_t at = symbol.find(mark); at != std::string::npos && at > 0; at = symbol.find(mark, at + 1)) {
      const std::string_view rest = symbol.substr(at + mark.size());
      if (rest.empty() || (rest[0] == '.' && rest.find("_omp_fn") == std::string::npos))
        symbol = symbol.substr(0, at);
    }
  }
  return symbol;
}

std::string in_module(std::string_view module, std::string_view procedure) {
  return std::string(module).append("::").append(procedure);
}

}  // namespace

std::string demangle(std::string_view symbol) {
  symbol = without_clone_suffix(symbol);
  // The demangler would also take a C function named `a` or `f` for the name of a type.
  if (symbol.starts_with("_Z")) {
    const Owned<char, std::free> name(
        abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr));
    return name ? name.get() : std::string(symbol);
  }
  if (const size_t mark = symbol.find("_MOD_");
      symbol.starts_with("__") && mark != std::string::npos && mark > 2) {
    return in_module(symbol.substr(2, mark - 2), symbol.substr(mark + 5));
  }
  if (const size_t mark = symbol.find("_mp_");
      symbol.ends_with('_') && mark != std::string::npos && mark > 0 && mark + 5 < symbol.size()) {
    return in_module(symbol.substr(0, mark), symbol.substr(mark + 4, symbol.size() - mark - 5));
  }
  return std::string(symbol);
}

}  // namespace jobwake
