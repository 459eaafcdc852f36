#include "analyzer/symbols/demangle.hpp"

#include "analyzer/symbols/cxx_demangler.hpp"
#include "analyzer/symbols/rust_demangler.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"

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

/// The name may be cut off inside the arguments.
std::string outside_angle_brackets(std::string_view name) {
  std::string outside;
  size_t depth = 0;
  for (const char c : name) {
    if (depth == 0) outside += c == '<' ? "<...>" : std::string(1, c);
    if (c == '<') ++depth;
    if (c == '>' && depth > 0) --depth;
  }
  return outside;
}

std::string cxx_name(std::string_view symbol) {
  const std::optional<CxxName> name = demangle_cxx(std::string(symbol));
  if (!name || name->text.empty()) return std::string(symbol);
  if (name->is_whole && name->text.size() <= max_shown_name_bytes) return name->text;
  return outside_angle_brackets(name->text) + " " + mark_of(symbol);
}

/// Of _X, the name's length, the name, F and the type, _ and the depth of its scope. X11's names also begin
/// with _X.
std::optional<std::string_view> cforall_name(std::string_view symbol) {
  constexpr std::string_view digits = "0123456789";
  if (!symbol.starts_with("_X")) return std::nullopt;
  const size_t start = std::min(symbol.find_first_not_of(digits, 2), symbol.size());
  const size_t size = parse_number<uint16_t>(symbol.substr(2, start - 2)).value_or(0);
  const size_t scope = symbol.find_last_not_of(digits);
  const bool fits = size > 0 && start + size < scope && symbol[start + size] == 'F' && symbol[scope] == '_' &&
                    scope + 1 < symbol.size();
  return fits ? std::optional(symbol.substr(start, size)) : std::nullopt;
}

std::string name_in_source(std::string_view symbol) {
  if (const auto name = cforall_name(symbol)) return std::string(*name);
  // Rust's older mangling is also sound C++, with a hash for its last part.
  if (const auto name =
          starts_with_any(symbol, {"_R", "_ZN"}) ? demangle_rust(std::string(symbol)) : std::nullopt)
    return *name;
  // The demangler would also take a C function named `a` or `f` for the name of a type.
  if (symbol.starts_with("_Z")) return cxx_name(symbol);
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

}  // namespace

std::string demangle(std::string_view symbol) {
  return bounded_name(name_in_source(without_clone_suffix(symbol)));
}

}  // namespace jobwake
