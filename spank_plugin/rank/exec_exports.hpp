// The exports by which the library sees a program start another.
#pragma once

namespace jobwake::rank {

/// Before `main`. `has_board` is false where a seccomp filter keeps the library out, too.
void watch_execs(bool has_board);

}  // namespace jobwake::rank
