#include "spank_plugin/inspect/message_queues.hpp"

#include "spank_plugin/collector/track/runtime_signs.hpp"
#include "spank_plugin/inspect/open_mpi.hpp"
#include "spank_plugin/inspect/queue_library.hpp"

namespace jobwake {
namespace {

std::optional<uint32_t> unless_negative(int64_t number) {
  // A library may hand over a 32-bit -1 without its sign.
  const auto narrow = static_cast<int32_t>(number);
  return narrow < 0 ? std::nullopt : std::optional<uint32_t>(narrow);
}

void add_queue(MpiImage& image, QueueLibrary& library, const mqd::Communicator& communicator,
               mqd::Queue queue, MessageQueues& result) {
  for (mqd::Operation& operation : library.operations(queue)) {
    PendingMessage message{queue == mqd::sends,
                           communicator.id,
                           {communicator.name, ::strnlen(communicator.name, sizeof communicator.name)}};
    mend_open_mpi_operation(image, operation, message);
    if (operation.status == mqd::complete) continue;
    message.peer = unless_negative(operation.peer);
    if (message.peer) message.world_peer = unless_negative(operation.world_peer);
    if (!operation.any_tag) message.tag = unless_negative(operation.tag);
    message.bytes = operation.bytes;
    message.matched = operation.status == mqd::matched;
    if (result.pending.size() < max_pending_messages) {
      result.pending.push_back(std::move(message));
    } else {
      ++result.omitted;
    }
  }
}

MessageQueues read_from(MpiImage& image) {
  QueueLibrary library(image);
  check_open_mpi_types(image);
  MessageQueues result;
  bool is_first = true;
  library.for_each_communicator([&](const mqd::Communicator& communicator) {
    if (std::exchange(is_first, false) ||
        std::string_view(communicator.name, sizeof "MPI_COMM_WORLD" - 1) == "MPI_COMM_WORLD")
      result.world_rank = static_cast<uint32_t>(communicator.own_rank);
    for (const mqd::Queue queue : {mqd::sends, mqd::receives})
      add_queue(image, library, communicator, queue, result);
  });
  return result;
}

}  // namespace

MessageQueues read_message_queues(Target& target) try {
  for (const CodeModule* module : target.modules()) {
    if (!holds_mpi(*module, target.is_program(*module))) continue;
    MpiImage image(target, *module);
    return read_from(image);
  }
  return {};
} catch (const std::runtime_error& error) {
  return {.problem = error.what()};
}

}  // namespace jobwake
