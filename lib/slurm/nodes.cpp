#include "lib/slurm/nodes.hpp"

#include "lib/slurm/query.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool takes_jobs(std::string_view state) {
  return !starts_with_any(state, {"down", "dr"}) && !state.ends_with('*');
}

}  // namespace

std::map<std::string, NodeState> list_nodes() {
  const SlurmOutput output =
      query_slurm({"sinfo", "--noheader", "--Node", "--all", "--format=%N|%P|%t"}, Clock::now() + 30s);
  if (!output.text) fail("cannot list the nodes: {}", output.complaint);
  std::map<std::string, NodeState> nodes;
  for (Words& row : rows_of(*output.text, 3)) {
    // The default partition is the likeliest to admit the caller.
    const bool is_default = row[1].ends_with('*');
    if (is_default) row[1].pop_back();
    if (is_default || !nodes.contains(row[0])) nodes[row[0]] = {row[1], row[2], takes_jobs(row[2])};
  }
  return nodes;
}

}  // namespace jobwake
