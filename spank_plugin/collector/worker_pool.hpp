// Runs the collector's work on all of the step's CPUs at once. A job whose ranks keep in step is
// delayed by the longest interruption of any of them, so each gets a short one at the same moment.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace jobwake {

class WorkerPool {
 public:
  /// The calling thread is worker 0. Each worker stays on its own share of `cpus`, which is ascending.
  WorkerPool(std::vector<uint32_t> cpus, size_t cpus_per_worker);
  ~WorkerPool();

  size_t size() const { return threads_.size() + 1; }
  size_t worker_of(uint32_t cpu) const;

  /// Calls `work(worker)` on every worker and waits for them. Rethrows what one of them threw.
  void run(const std::function<void(size_t)>& work);

 private:
  void serve(size_t worker);
  void perform(size_t worker);
  void move_to_own_cpus(size_t worker) const;

  std::vector<uint32_t> cpus_;
  size_t cpus_per_worker_;

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const std::function<void(size_t)>* work_ = nullptr;
  uint64_t round_ = 0;
  size_t busy_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace jobwake
