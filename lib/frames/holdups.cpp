#include "lib/frames/holdups.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {

Holdup holdup_of_symbol(std::string_view symbol) {
  if (starts_with_any(symbol, {gomp_lock_symbol, "GOMP_critical_start", "GOMP_critical_name_start",
                               "GOMP_atomic_start", "__kmpc_critical", "omp_set_lock", "omp_set_nest_lock"}))
    return Holdup::openmp_lock;
  while (symbol.starts_with('_')) symbol.remove_prefix(1);
  const bool takes_lock =
      starts_with_any(symbol, {"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock",
                               "pthread_rwlock_rdlock", "pthread_rwlock_wrlock", "pthread_spin_lock",
                               "lll_lock_wait_private"});
  return takes_lock ? Holdup::mutex : Holdup::none;
}

Holdup holdup_of_python(std::string_view function, std::string_view source) {
  if (function.ends_with("__next__") && source.ends_with("/torch/utils/data/dataloader.py"))
    return Holdup::loader;
  if (function == "_worker_loop" && source.ends_with("/torch/utils/data/_utils/worker.py"))
    return Holdup::loader_worker;
  return Holdup::none;
}

Holdup holdup_within(Holdup callers, Holdup frame) {
  // A forked worker has its parent's frames above its own.
  return callers == Holdup::none || frame == Holdup::loader_worker ? frame : callers;
}

}  // namespace jobwake
