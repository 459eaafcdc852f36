// The parts of the jobwake command that must run on a compute node, as the user:
//
//   jobwake-node release JOB.STEP
//   jobwake-node recover SPOOL STORE

#include <cstdio>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/record/publish.hpp"

namespace jobwake {
namespace {

int release(const std::string& job) {
  for (const SharedBoard& shared : SharedBoard::attach_all()) {
    if (text_of(shared->job) == job) shared->all_released = true;
  }
  return 0;
}

int recover_all(const fs::path& spool, const fs::path& store) {
  ::umask(0);
  const Recovered recovered = recover(
      spool, store, [](const Step&) { return true; }, Instant::max());
  for (const fs::path& path : recovered.published) fmt::print("{}\n", printable(path.native()));
  for (const std::string& failure : recovered.failures)
    fmt::print(stderr, "jobwake: {}\n", printable(failure));
  if (recovered.published.empty() && recovered.failures.empty()) {
    fmt::print(stderr, "jobwake: nothing of yours is left over in {} on this node\n",
               printable(spool.native()));
  }
  return recovered.failures.empty() ? 0 : 1;
}

}  // namespace
}  // namespace jobwake

int main(int argc, char** argv) {
  using namespace jobwake;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words[0] == "release") return release(words[1]);
    if (words.size() == 3 && words[0] == "recover") return recover_all(words[1], words[2]);
    fail("jobwake-node is started by the jobwake command, not by hand");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jobwake: %s\n", printable(error.what()).c_str());
    return 1;
  }
}
