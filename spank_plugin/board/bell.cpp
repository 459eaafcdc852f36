#include "spank_plugin/board/bell.hpp"

#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <system_error>

namespace jobwake::board {

void ring(std::atomic<uint32_t>& bell) {
  ++bell;
  ::syscall(SYS_futex, &bell, FUTEX_WAKE, INT32_MAX);
}

BellListener::BellListener(std::atomic<uint32_t>& bell)
    : bell_(bell), rung_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  try {
    thread_ = std::jthread([this, heard = bell.load()](const std::stop_token& stop) mutable {
      while (!stop.stop_requested()) {
        ::syscall(SYS_futex, &bell_, FUTEX_WAIT, heard, nullptr);
        heard = bell_;
        ::eventfd_write(rung_.get(), 1);
      }
    });
  } catch (const std::system_error&) {
    return;  // The collector still looks at the board in every round.
  }
}

BellListener::~BellListener() {
  thread_.request_stop();
  ring(bell_);
}

void BellListener::reset() const {
  eventfd_t count = 0;
  ::eventfd_read(rung_.get(), &count);
}

}  // namespace jobwake::board
