// Runs a seccomp filter's program for a system call, without making the call.
#pragma once

#include <linux/filter.h>

namespace jobwake::rank {

/// From best to worst. `refused` is an error return, and `fatal` is all else: a kill, a signal or a
/// supervisor.
enum class FilterVerdict { allowed, refused, fatal };

/// The worst that the filter may do to this call, whatever its arguments.
FilterVerdict worst_verdict(const sock_fprog& filter, long number);

}  // namespace jobwake::rank
