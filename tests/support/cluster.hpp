// The base of the tests that run on a real, private Slurm cluster, with the plugin `required`.
#pragma once

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Cluster : public Sandbox {
 protected:
  void SetUp() override { start_cluster(); }
  /// Checks that no node has drained and that no collector is left.
  void TearDown() override;

  /// `variables` are those of tests/cluster.sh, as in "NODE_WITHOUT_PLUGIN=n2"; a command to run it under may
  /// follow them.
  void start_cluster(const std::string& variables = "");
  /// With slurmdbd and MariaDB. Gives the reason if they cannot run here.
  std::string start_with_accounting(const std::string& variables = "");
  /// With no memory of its jobs.
  void restart_cluster(const std::string& variables = "");
  /// Open MPI 5's does not, with or without jobwake. May start the cluster afresh.
  bool mpirun_copes_with_pseudo_nodes();
  std::string in_context(const std::string& command) const override;

  fs::path cluster() const { return root_ / "cluster"; }

 private:
  bool started_ = false;
};

}  // namespace jobwake::test
