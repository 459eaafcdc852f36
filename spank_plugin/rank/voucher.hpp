// Counting a new program's seccomp filters takes a twentieth of a short program's life. A shell installs no
// filter, so it vouches for the programs that it starts, and those need not count.
#pragma once

namespace jobwake::rank {

/// Before a shell's exec of `path`: writes that path's hash into VOUCHER of the board's variable.
void vouch_for(const char* path, char* const* variables);

/// Whether this very program was vouched for, and not a static one that has started it. Erases the voucher.
bool take_voucher();

bool is_shell();

}  // namespace jobwake::rank
