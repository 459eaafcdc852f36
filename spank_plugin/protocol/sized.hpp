// Messages in a stream of bytes: each follows its size, which has four bytes.
#pragma once

#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {

void append_sized(std::string& stream, const auto& message) {
  const std::string bytes = wire::encode(message);
  const auto size = static_cast<uint32_t>(bytes.size());
  stream.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
}

/// Takes the first off the stream; empty if that is not all there yet. Throws if it is malformed or too long.
template <class Message>
std::optional<Message> take_sized(std::string_view& stream, size_t max_bytes) {
  uint32_t size = 0;
  if (stream.copy(reinterpret_cast<char*>(&size), sizeof size) < sizeof size) return std::nullopt;
  if (size > max_bytes) fail("a message is too long");
  if (stream.size() - sizeof size < size) return std::nullopt;
  const std::string_view bytes = stream.substr(sizeof size, size);
  stream.remove_prefix(sizeof size + size);
  return wire::Decoder(4 * max_bytes).decode<Message>(bytes);
}

}  // namespace jobwake
