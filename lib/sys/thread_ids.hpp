// The ids of threads in a pid namespace of their own.
#pragma once

#include <sys/types.h>

namespace jobwake {

/// As the thread itself knows it.
pid_t inner_id_of(pid_t thread);

/// The id of that thread of a process which knows itself by `inner_id`; 0 if it has none.
pid_t outer_id_of(pid_t process, pid_t inner_id);

}  // namespace jobwake
