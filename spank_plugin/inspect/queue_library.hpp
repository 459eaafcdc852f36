// Loads the message queue library that an MPI library names, and answers its questions about one process.
// That is foreign code, which may crash or hang.
#pragma once

#include <functional>
#include "spank_plugin/inspect/mpi_image.hpp"
#include "spank_plugin/inspect/mqd_interface.hpp"

namespace jobwake {

struct mqd::Host {
  MpiImage& image;
  void* image_data = nullptr;
  void* process_data = nullptr;
};

class QueueLibrary {
 public:
  /// Throws, with the reason in one line, if the process has no queues to read.
  explicit QueueLibrary(MpiImage& image);

  /// Visits each communicator. During the visit, `operations` gives those of that communicator.
  void for_each_communicator(const std::function<void(const mqd::Communicator&)>& visit);
  std::vector<mqd::Operation> operations(mqd::Queue queue);

 private:
  void load();
  template <class... Arguments>
  int call(const char* function, Arguments... arguments) const;
  void* entry(const char* function) const;
  void check(int result) const;

  mqd::Host host_;
  void* library_ = nullptr;  ///< Never closed, since the next process is likely to name it too.
};

}  // namespace jobwake
