// Two threads take two locks. Usage: locks opposite | opposite_beside_work | opposite_with_heartbeat |
// slow_holder
#include <unistd.h>

#include <cstdio>
#include <latch>
#include <mutex>
#include <string_view>
#include <thread>

#include "burn.h"

std::mutex grid_lock;
std::mutex log_lock;
std::latch both_hold_one(2);

KEEP void update() {
  const std::lock_guard grid(grid_lock);
  both_hold_one.arrive_and_wait();
  const std::lock_guard log(log_lock);  // wants the log
}

KEEP void flush_log(bool is_slow) {
  const std::lock_guard log(log_lock);
  both_hold_one.arrive_and_wait();
  if (is_slow) ::sleep(600);
  const std::lock_guard grid(grid_lock);  // wants the grid
}

KEEP void beat() {
  for (;;) {
    std::puts("alive");
    std::fflush(stdout);
    ::usleep(300'000);
  }
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  std::puts("started");
  std::fflush(stdout);
  std::thread first(update);
  std::thread second(flush_log, mode == "slow_holder");
  if (mode == "opposite_with_heartbeat") std::thread(beat).detach();
  if (mode == "opposite_beside_work") burn(600);
  first.join();
  second.join();
}
