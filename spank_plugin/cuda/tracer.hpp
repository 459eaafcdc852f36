// Follows a process's GPU work through CUPTI, and tells the collector of it four times a second.
#pragma once

namespace jobwake {

/// Once for each process. Does nothing, and loads nothing, unless its step has asked for the tracer.
void start_tracer() noexcept;

}  // namespace jobwake
