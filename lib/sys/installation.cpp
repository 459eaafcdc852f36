#include "lib/sys/installation.hpp"

#include <dlfcn.h>
#include <link.h>

namespace jobwake {

Installation Installation::of_this_code() {
  static const char anchor = 0;
  Dl_info symbol{};
  link_map* module = nullptr;
  ::dladdr1(&anchor, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const bool in_library = module && *module->l_name;
  const auto directory =
      std::filesystem::canonical(in_library ? module->l_name : "/proc/self/exe").parent_path();
  return {directory.filename() == "bin" ? directory.parent_path() : directory.parent_path().parent_path()};
}

}  // namespace jobwake
