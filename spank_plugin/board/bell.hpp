// Wakes whoever waits on a counter of the board, from outside the ranks.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "lib/sys/handles.hpp"

namespace jobwake::board {

void ring(std::atomic<uint32_t>& bell);

/// Makes a descriptor readable when the bell rings. If the user may start no more threads, it never is.
class BellListener {
 public:
  explicit BellListener(std::atomic<uint32_t>& bell);
  ~BellListener();

  const Fd& fd() const { return rung_; }
  void reset() const;

 private:
  std::atomic<uint32_t>& bell_;
  Fd rung_;
  std::jthread thread_;
};

}  // namespace jobwake::board
