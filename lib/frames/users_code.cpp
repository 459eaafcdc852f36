#include "lib/frames/users_code.hpp"

#include <algorithm>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Its templates and inline functions are compiled into the program.
bool is_system_header(std::string_view file) {
  return file.starts_with("/usr/include/") || file.find("/include/c++/") != std::string_view::npos;
}

bool calls_main(const Function& function) { return function.name.starts_with("__libc_start"); }

}  // namespace

bool is_programs_code(const Function& function, std::string_view file, uint32_t line) {
  if (function.maker == Maker::none || function.maker == Maker::library || function.name == "_start")
    return false;
  if (function.role == FrameRole::collective) return false;
  // A static program has libc's functions without lines. With a line, one that has such a name is the user's.
  if (function.role != FrameRole::program && line == 0) return false;
  return !is_system_header(file);
}

bool is_startup(const Function& function, const Function* callee) {
  constexpr std::string_view entry_points[] = {"_start",  "start_thread", "clone",        "clone3",
                                               "__clone", "__clone3",     "__GI___clone", "__GI___clone3"};
  if (calls_main(function) || std::ranges::count(entry_points, std::string_view(function.name)) > 0)
    return true;
  // Stripped files lack those names.
  return function.is_unnamed() && (function.role == FrameRole::system || (callee && calls_main(*callee)));
}

bool is_importer(const Function& function) {
  return function.module.starts_with("<frozen importlib._bootstrap");
}

bool is_module_finder(const Function& function) {
  return is_importer(function) && contains_any(function.name, {"find_spec", "get_code"});
}

bool is_throwing(const Function& function) {
  return starts_with_any(function.name, {"__cxa_throw", "__cxa_rethrow", "std::rethrow_exception",
                                         "__gnu_cxx::__verbose_terminate"});
}

}  // namespace jobwake
