#include "tests/support/cluster.hpp"

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake::test {
namespace {

std::string cluster_script() { return shell_word(SOURCE_DIR "/tests/cluster.sh"); }

}  // namespace

void Cluster::start_cluster(const std::string& variables) {
  started_ = true;
  shell(fmt::format("install {} {}/bin/sbatch_and_wait",
                    shell_word(SOURCE_DIR "/tests/support/sbatch_and_wait.sh"), prefix().native()));
  const Outcome up =
      shell(fmt::format("{} {} up {} 'required {}/lib/jobwake/spank_jobwake.so config={}'", variables,
                        cluster_script(), cluster().native(), prefix().native(), settings_file().native()));
  if (up.status != 0) fail("{}", up.err);
}

std::string Cluster::start_with_accounting(const std::string& variables) {
  if (shell("PATH=$PATH:/usr/sbin; command -v slurmdbd && command -v mariadbd").status != 0)
    return "slurmdbd or MariaDB is not installed";
  try {
    start_cluster("WITH_ACCOUNTING=1 " + variables);
  } catch (const std::runtime_error&) {
    if (read_text(cluster() / "log/slurmdbd.out").find("number of columns (=0)") == std::string::npos) throw;
    return "slurmdbd cannot work with this libmariadb, as with 11.8.9";
  }
  return "";
}

void Cluster::restart_cluster(const std::string& variables) {
  shell(cluster_script() + " down " + cluster().native());
  fs::remove_all(cluster());
  start_cluster(variables);
}

bool Cluster::mpirun_copes_with_pseudo_nodes() {
  if (run("mpirun.openmpi --version").out.find(") 4.") != std::string::npos) return true;
  const Outcome plain =
      run("sbatch_and_wait -N2 -o /dev/null --wrap 'mpirun.openmpi --allow-run-as-root --bind-to none -n 2 "
          "true'");
  fmt::print("unprofiled mpirun: status {}\n", plain.status);
  restart_cluster();
  return plain.status == 0;
}

void Cluster::TearDown() {
  if (!started_) return;
  EXPECT_THAT(run("sinfo -hN -o '%N %T %E'").out, Not(HasSubstr("drain")));
  EXPECT_EQ(shell(cluster_script() + " down " + cluster().native()).status, 0);
  EXPECT_TRUE(eventually([&] { return collector_pids().empty(); }));
}

std::string Cluster::in_context(const std::string& command) const {
  if (!started_) return Sandbox::in_context(command);
  return Sandbox::in_context(fmt::format("exec {} run {} bash -c {}", cluster_script(), cluster().native(),
                                         shell_word(with_usable_mpi(command))));
}

}  // namespace jobwake::test
