// Finds who holds the lock that a thread waits for.
#pragma once

#include <string>

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// `address` is that of the waiter's futex in pthread_mutex_lock. It may be the waiter itself.
const LiveThread* owner_of_mutex(const ProcessTable& table, const LiveThread& waiter, uint64_t address);

/// The variable that holds the mutex, or else its address.
std::string name_of_mutex(const LiveProcess& process, uint64_t address);

/// Whether the file that a process has under this descriptor is locked through it.
bool holds_lock(pid_t process, int descriptor);

/// By /proc/locks, whose reading holds up all locking on the node. 0 if it is unknown or on another node.
pid_t process_that_blocks(pid_t waiter);

}  // namespace jobwake
