// Makes numbered results on other threads, a little ahead of a caller who takes them in order.
#pragma once

#include <deque>
#include <functional>
#include <future>
#include <utility>
#include <variant>
#include <vector>

namespace jobwake {

template <class Result>
class Ahead {
 public:
  /// Each thread makes `batch` of them. One batch alone needs no thread.
  Ahead(size_t count, size_t batch, std::function<Result(size_t)> make)
      : count_(count), batch_(std::max<size_t>(1, batch)), make_(std::move(make)) {}
  Ahead(const Ahead&) = delete;

  /// Throws what making it threw.
  Result next() {
    if (taken_ == ready_.size()) {
      while (coming_.size() < batches_under_way && started_ < count_) start_batch();
      ready_ = coming_.front().get();
      coming_.pop_front();
      taken_ = 0;
    }
    auto& outcome = ready_[taken_++];
    if (outcome.index() == 0) std::rethrow_exception(std::get<0>(outcome));
    return std::move(std::get<1>(outcome));
  }

 private:
  using Batch = std::vector<std::variant<std::exception_ptr, Result>>;
  static constexpr size_t batches_under_way = 3;

  void start_batch() {
    const size_t first = std::exchange(started_, std::min(count_, started_ + batch_));
    // With both policies, the caller does the work if no thread can be had.
    const auto policy = first == 0 ? std::launch::deferred : std::launch::async | std::launch::deferred;
    coming_.push_back(std::async(policy, [this, first, end = started_] {
      Batch batch(end - first);
      for (size_t number = first; number < end; ++number) {
        try {
          batch[number - first] = make_(number);
        } catch (...) {
          batch[number - first] = std::current_exception();
        }
      }
      return batch;
    }));
  }

  size_t count_;
  size_t batch_;
  std::function<Result(size_t)> make_;
  size_t started_ = 0;
  Batch ready_;
  size_t taken_ = 0;
  std::deque<std::future<Batch>> coming_;  ///< Last, so that their threads end first.
};

}  // namespace jobwake
