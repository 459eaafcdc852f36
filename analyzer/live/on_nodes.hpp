// Reaches the nodes of a running job through Slurm, as its owner and unprofiled.
#pragma once

#include <map>

#include "lib/sys/process.hpp"

namespace jobwake {

/// What to put before a command so that it runs once on each of these nodes; nothing for `jobwake run`'s job
/// 0.
Words on_nodes(const std::string& job, uint32_t job_id, const std::vector<std::string>& nodes);

struct NodeAnswers {
  std::map<std::string, std::vector<std::string>> recordings;  ///< By the nodes that answered.
  std::string refusal;                                         ///< Why none did, if srun has said.
};

constexpr Duration usual_patience_for_a_node = 3s;

/// Has the job's collectors take fresh stacks and send their recordings. For as long as answers keep coming,
/// the other nodes get `patience` after the latest, or as long as the first took.
NodeAnswers ask_nodes(const std::string& job, uint32_t job_id, uid_t owner,
                      const std::vector<std::string>& nodes, Duration patience);

}  // namespace jobwake
