// What bytes move through. Only files are I/O.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace jobwake {

/// The numbers are part of the recording format.
enum class Channel : uint8_t { file, pipe, socket, terminal };
constexpr size_t channel_count = 4;

std::string_view channel_name(Channel channel);
/// Of a descriptor with this target in /proc. Empty for what is none of them, such as an eventfd.
std::optional<Channel> channel_of(std::string_view target);

enum class Direction : uint8_t { in, out };
/// Of a system call, or of libc's function for it, whose first argument is a descriptor of any channel.
std::optional<Direction> direction_of(std::string_view call);

}  // namespace jobwake
