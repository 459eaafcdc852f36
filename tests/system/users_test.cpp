// Ordinary users on a cluster that root runs.

#include <csignal>
#include <set>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Users : public Cluster {
 protected:
  void SetUp() override {
    ONLY_AS_ROOT();
    start_cluster();
  }
};

TEST_F(Users, ARecordingIsReadableByItsOwnerAndTheAdminsOnly) {
  output("umask 077; " + as_user() + "srun -N2 --profile-calls " + program("split") + " 0.3 0");
  EXPECT_THAT(lines_of(output("cd ../store; find . -mindepth 1 -printf '%y %m %u %g\\n' | sort -u")),
              ElementsAre("d 2770 nobody adm", "f 640 nobody adm"));
  EXPECT_THAT(output(as_user() + "jobwake report 1"), HasSubstr("2 of 2 ranks recorded"));
  EXPECT_THAT(output(as_user("daemon", "adm") + "jobwake report 1"), HasSubstr("Steps of nobody"));
  EXPECT_EQ(run(as_user("daemon") + "jobwake report 1").status, 1);
  EXPECT_EQ(run(as_user("daemon") + "cat " + files_under(store()).at(0).native()).status, 1);
}

TEST_F(Users, RootTouchesNothingOfTheUsers) {
  Started tracer("exec strace -f -y -o " + (root_ / "trace").native() +
                 " -e trace=%file,setresuid,process_vm_readv -p $(cat " + cluster().native() +
                 "/run/n1.pid)");
  ASSERT_TRUE(eventually([&] { return tracer.err().find("attached") != std::string::npos; }));
  output(as_user() + "srun -w n1 --profile-calls " + program("split") + " 0.3 0.3");
  ::kill(tracer.pid(), SIGINT);
  tracer.wait();
  ASSERT_GT(folded().seconds("main;nap"), 0.2);

  // Slurm's own processes use the working directory. Only the helpers may touch the store and the spool,
  // and until they have become the user they may touch nothing of the user's.
  std::set<std::string> helpers_as_root;
  std::set<std::string> helpers_as_user;
  const auto has = [](const std::string& line, const std::string& text) {
    return line.find(text) != std::string::npos;
  };
  for (const std::string& line : lines_of(read_text(root_ / "trace"))) {
    const std::string pid = line.substr(0, line.find(' '));
    if (has(line, "execve(\"" + collector().native())) helpers_as_root.insert(pid);
    if (has(line, "setresuid(65534, 65534, 65534") && helpers_as_root.erase(pid)) helpers_as_user.insert(pid);
    if (helpers_as_user.contains(pid) || has(line, "execve(")) continue;
    EXPECT_FALSE(has(line, store()) || has(line, spool() / "") || has(line, "process_vm_readv")) << line;
    if (helpers_as_root.contains(pid)) {
      EXPECT_FALSE(has(line, work()) || (has(line, "\"/proc/") && !has(line, "\"/proc/self/"))) << line;
    }
  }
  EXPECT_EQ(helpers_as_user.size(), 2) << "the collector and the publisher";
  EXPECT_THAT(helpers_as_root, IsEmpty());
}

TEST_F(Users, TheCollectorIsTheUsersButClosedToThem) {
  Started job(in_context(as_user() + "srun --profile-calls " + program("behaviours") + " forever"));
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "progress.0"); }));
  const std::string proc = "/proc/" + std::to_string(collector_pids().at(0));
  EXPECT_THAT(read_text(proc + "/status"), HasSubstr("Uid:\t65534\t65534\t65534\t65534\n"));
  EXPECT_THAT(read_text(proc + "/status"), HasSubstr("CapPrm:\t0000000000000000\n"));
  EXPECT_EQ(read_text(proc + "/environ"), "");
  EXPECT_EQ(read_text(proc + "/oom_score_adj"), "1000\n");
  EXPECT_NE(run(as_user() + "ls " + proc + "/fd").status, 0);
}

}  // namespace jobwake::test
