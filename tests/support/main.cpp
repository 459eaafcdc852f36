// Runs the tests, and sets aside a failure during which a hypervisor kept the machine from running.
//
// Many tests compare planted times with measured ones. The sampling clock runs on through stolen time, a
// program's CPU clock does not, and the collector comes late, so such a run says nothing of the product.
// Only those tests can be skipped for it; any other is tried again, and then fails.

#include <fmt/format.h>

#include <sstream>
#include <thread>

#include "lib/sys/text.hpp"
#include "tests/support/shell.hpp"

namespace {

using namespace jobwake;

constexpr int most_tries = 3;

/// Of all CPUs, in the kernel's ticks.
struct MachineTime {
  uint64_t busy = 0;
  uint64_t stolen = 0;

  static MachineTime now() {
    std::istringstream line(read_if_there("/proc/stat").substr(3));
    uint64_t user = 0, niced = 0, system = 0, other = 0, stolen = 0;
    line >> user >> niced >> system >> other >> other >> other >> other >> stolen;
    return {user + niced + system, stolen};
  }

  /// Zero below what a quiet machine loses.
  uint64_t percent_stolen_since(const MachineTime& start) const {
    const uint64_t lost = stolen - start.stolen;
    const uint64_t percent = 100 * lost / std::max<uint64_t>(1, lost + busy - start.busy);
    return lost >= 5 && percent >= 3 ? percent : 0;
  }
};

/// An idle CPU has nothing stolen, so this keeps one busy.
void wait_for_calm() {
  for (int second = 0; second < 20; ++second) {
    const MachineTime start = MachineTime::now();
    for (const Instant end = Clock::now() + 1s; Clock::now() < end;) std::this_thread::yield();
    if (MachineTime::now().percent_stolen_since(start) == 0) return;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  testing::InitGoogleMock(&argc, argv);
  for (int tries = 1;; ++tries) {
    const MachineTime start = MachineTime::now();
    const int status = RUN_ALL_TESTS();
    const uint64_t percent = MachineTime::now().percent_stolen_since(start);
    if (status == 0 || percent == 0) return status;
    if (tries == most_tries && environment_value("TEST_IS_TIMED") != "TRUE") return status;
    if (tries == most_tries) {
      fmt::print("[  SKIPPED ] a hypervisor took the CPUs in each of {} tries, last for {}% of the time\n",
                 tries, percent);
      return 0;
    }
    fmt::print("A hypervisor took the CPUs for {}% of the time, so that run does not count.\n", percent);
    wait_for_calm();
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
