#include <unistd.h>

#include "analyzer/cli/commands.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {

void run_command(const Arguments& arguments) {
  std::vector<std::string> words{Installation::of_this_code().runner(), arguments.site.settings_file(),
                                 arguments.site.store_override(), arguments.options};
  words.insert(words.end(), arguments.command.begin(), arguments.command.end());
  ::execv(words.front().c_str(), argument_pointers(words).data());
  fail_errno("cannot run {}", words.front());
}

}  // namespace jobwake
