// Ages and sizes as people type them. What could mean two things is refused: a wrong guess would delete data.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

/// As in 30d, 12h or "2 weeks". Throws what it should have been.
uint64_t parse_age_seconds(std::string_view text);

/// As in 500G, 1.5TB or "20 GiB", all in powers of 1024. Likewise.
uint64_t parse_size_bytes(std::string_view text);

}  // namespace jobwake
