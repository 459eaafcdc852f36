#include "spank_plugin/rank/guest.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <cerrno>

#include "spank_plugin/board/guest_door.hpp"
#include "spank_plugin/rank/board_name.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/patience.hpp"

namespace jobwake::rank {

namespace {

board::Board* private_board;

bool connect_to_door(long socket, uint64_t key) {
  const board::GuestDoor door(key);
  return !failed(kernel(SYS_connect, socket, &door.address, door.size));
}

/// A negative errno if no one is there.
long knock(uint64_t key) {
  const long socket = kernel(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (failed(socket) || connect_to_door(socket, key)) return socket;
  kernel(SYS_close, socket);
  return -ECONNREFUSED;
}

/// Lets the socket get answers, and has each call on it wait for a moment only.
void prepare_for_exchange(long socket, const timeval& moment) {
  const sa_family_t any_name = AF_UNIX;
  kernel(SYS_bind, socket, &any_name, sizeof any_name);
  kernel(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &moment, sizeof moment);
  kernel(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &moment, sizeof moment);
}

}  // namespace

board::Board* become_guest() {
  const char* key_text = board_name();
  take_number(key_text);
  if (*key_text++ != ':') return nullptr;
  const uint64_t key = take_number(key_text);
  const long socket = knock(key);
  if (failed(socket)) return nullptr;
  kernel(SYS_close, socket);
  const long address =
      kernel(SYS_mmap, 0, sizeof(board::Board), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (failed(address)) return nullptr;
  private_board = reinterpret_cast<board::Board*>(address);
  private_board->key = key;
  private_board->state = board::State::perf;
  return private_board;
}

bool is_guest() { return private_board != nullptr; }

void tell_as_guest(board::Notice& notice) {
  constexpr uint64_t moment_us = 100'000;
  const long socket = knock(private_board->key);
  if (failed(socket)) return;
  prepare_for_exchange(socket, {0, moment_us});
  bool is_sent = false;
  for (uint64_t waited_us = 0; waited_us < longest_wait_ns / 1000; waited_us += moment_us) {
    is_sent = is_sent || !failed(kernel(SYS_write, socket, &notice, sizeof notice));
    if (is_sent && !failed(kernel(SYS_read, socket, &notice, sizeof notice))) break;
    // The door goes with the collector.
    if (!connect_to_door(socket, private_board->key)) break;
  }
  kernel(SYS_close, socket);
}

uint32_t current_second(const board::Board& shared) {
  if (!is_guest()) return shared.seconds.load(std::memory_order_relaxed);
  return static_cast<uint32_t>(clock_ns(CLOCK_MONOTONIC) / 1'000'000'000);
}

}  // namespace jobwake::rank
