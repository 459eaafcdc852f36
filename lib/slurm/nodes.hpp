// The cluster's nodes, as sinfo has them.
#pragma once

#include <map>
#include <string>

namespace jobwake {

struct NodeState {
  std::string partition;   ///< The default one, if the node is in that.
  std::string word;        ///< As in idle or drain*.
  bool takes_jobs = true;  ///< It is not down, drained or unreachable.
};

/// By name. Throws if Slurm does not answer.
std::map<std::string, NodeState> list_nodes();

}  // namespace jobwake
