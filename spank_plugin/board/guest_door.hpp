// How a process in an IPC or pid namespace of its own, a *guest*, reaches the collector. It sends each
// `Notice` to an abstract socket, whose kernel tells the sender's real id, and gets it back as the answer.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <cstddef>
#include <cstdint>

namespace jobwake::board {

struct GuestDoor {
  /// Of the board with this key.
  explicit GuestDoor(uint64_t key) {
    address.sun_family = AF_UNIX;
    char* end = address.sun_path;
    *end++ = 0;
    for (const char* letter = "jobwake-"; *letter; ++letter) *end++ = *letter;
    for (; key != 0; key /= 26) *end++ = static_cast<char>('a' + key % 26);
    size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + (end - address.sun_path));
  }

  sockaddr_un address;
  socklen_t size;
};

}  // namespace jobwake::board
