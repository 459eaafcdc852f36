#include "spank_plugin/collector/worker_pool.hpp"

#include <algorithm>
#include <utility>

#include "lib/sys/cpus.hpp"

namespace jobwake {

WorkerPool::WorkerPool(std::vector<uint32_t> cpus, size_t cpus_per_worker)
    : cpus_(std::move(cpus)), cpus_per_worker_(cpus_per_worker) {
  for (size_t worker = 1; worker * cpus_per_worker_ < cpus_.size(); ++worker) {
    try {
      threads_.emplace_back([this, worker] { serve(worker); });
    } catch (const std::system_error&) {
      break;  // The user is at the limit of processes; the threads that did start share the work.
    }
  }
  move_to_own_cpus(0);
}

WorkerPool::~WorkerPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  started_.notify_all();
}

void WorkerPool::move_to_own_cpus(size_t worker) const {
  const auto rest = std::span(cpus_).subspan(worker * cpus_per_worker_);
  run_on_cpus(rest.first(std::min(rest.size(), cpus_per_worker_)));
}

size_t WorkerPool::worker_of(uint32_t cpu) const {
  return (std::lower_bound(cpus_.begin(), cpus_.end(), cpu) - cpus_.begin()) / cpus_per_worker_ % size();
}

void WorkerPool::run(const std::function<void(size_t)>& work) {
  std::unique_lock lock(mutex_);
  work_ = &work;
  busy_ = size();
  ++round_;
  lock.unlock();
  started_.notify_all();
  perform(0);
  lock.lock();
  finished_.wait(lock, [&] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void WorkerPool::perform(size_t worker) {
  std::exception_ptr failure;
  try {
    (*work_)(worker);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (failure) failure_ = failure;
  if (--busy_ == 0) finished_.notify_one();
}

void WorkerPool::serve(size_t worker) {
  move_to_own_cpus(worker);
  for (uint64_t done = 0;; ++done) {
    {
      std::unique_lock lock(mutex_);
      started_.wait(lock, [&] { return stopping_ || round_ > done; });
      if (stopping_) return;
    }
    perform(worker);
  }
}

}  // namespace jobwake
