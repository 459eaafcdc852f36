// The latest that has been read inside each process's runtimes.
#pragma once

#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

class RuntimeLog {
 public:
  void set(const MessageQueues& queues) { queues_[queues.process] = {queues, true}; }
  void set(const UserThreads& threads) { threads_[threads.process] = {threads, true}; }
  void set(MpiProcess calls) {
    const uint32_t process = calls.process;
    mpi_[process] = {std::move(calls), true};
  }
  void forget(uint32_t process) {
    mpi_.erase(process);
    queues_.erase(process);
    threads_.erase(process);
  }

  void write(Recording& recording, Extent extent) {
    write(queues_, recording.message_queues, extent);
    write(threads_, recording.user_threads, extent);
    write(mpi_, recording.mpi_processes, extent);
  }

 private:
  /// By process, with whether it has changed.
  template <class Record>
  using Latest = std::map<uint32_t, std::pair<Record, bool>>;

  template <class Record>
  static void write(Latest<Record>& latest, std::vector<Record>& records, Extent extent) {
    for (auto& [process, entry] : latest) {
      if (std::exchange(entry.second, false) || extent == Extent::everything) records.push_back(entry.first);
    }
  }

  Latest<MessageQueues> queues_;
  Latest<UserThreads> threads_;
  Latest<MpiProcess> mpi_;
};

}  // namespace jobwake
