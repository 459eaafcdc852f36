// Completes the samples whose stack copy ends below their callers, as under a Fortran procedure's automatic
// arrays.
//
// Unless an excerpt has it, the rest has to come from the live stack, which has moved on. So the collector
// comes right after such a thread's next sample is due, checks each call that it reads against the code, and
// takes the result only from a thread whose callers change too slowly to have changed meanwhile.
#pragma once

#include <random>
#include <span>

#include "spank_plugin/collector/track/cadence.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

/// For those of very deep stacks; see `OuterEnd`.
void add_outer_ends(std::span<Sample* const> samples, Unwinder& unwinder);

/// For the others. Leaves incomplete what it cannot trust. May take a millisecond, mostly asleep.
void join_live_stacks(std::span<Sample* const> samples, Unwinder& unwinder);

/// Notes whether, and from when, the collector waits for the next sample of this one's thread.
void expect_next_sample(const Sample& sample, Duration period);

/// When to come for the next sample of a thread that needs its live stack or runs Python; never, if none
/// does.
Instant next_join(const ProcessTable& table, Cadence cadence, Instant now, std::minstd_rand& random);

}  // namespace jobwake
