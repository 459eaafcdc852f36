// The latest that has been read inside each process's runtimes.
#pragma once

#include "spank_plugin/collector/record/latest_records.hpp"

namespace jobwake {

class RuntimeLog {
 public:
  void set(const MessageQueues& queues) { queues_.set(queues.process, queues); }
  void set(const UserThreads& threads) { threads_.set(threads.process, threads); }
  void set(MpiProcess calls) {
    const uint32_t process = calls.process;
    mpi_.set(process, std::move(calls));
  }

  void forget(uint32_t process) {
    mpi_.erase(process);
    queues_.erase(process);
    threads_.erase(process);
  }

  void write(Recording& recording, Extent extent) {
    queues_.write(recording.message_queues, extent);
    threads_.write(recording.user_threads, extent);
    mpi_.write(recording.mpi_processes, extent);
  }

 private:
  LatestRecords<MessageQueues> queues_;
  LatestRecords<UserThreads> threads_;
  LatestRecords<MpiProcess> mpi_;
};

}  // namespace jobwake
