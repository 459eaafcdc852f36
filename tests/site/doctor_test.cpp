// `jobwake doctor` on a site that is sound, and then broken in one way at a time; and `setup-store`.

#include <fmt/format.h>

#include "analyzer/admin/checks.hpp"
#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Doctor : public Cluster {
 protected:
  void SetUp() override {
    start_cluster("NODE_WITHOUT_PLUGIN=n3");
    output("sed -i s/required/optional/ ../cluster/plugstack.conf");
  }

  /// Each as "STATUS NAME NODES: FOUND => REMEDY". How this machine's kernel is set is left out.
  std::vector<std::string> complaints(const std::string& options = "") const {
    const Outcome outcome = run("jobwake doctor --format json " + options);
    const Json all = Json::parse(outcome.out);
    EXPECT_EQ(outcome.status, all["problems"] == 0 ? 0 : 1);
    std::vector<std::string> lines;
    for (const Json& check : all["checks"]) {
      const auto text = [&](const char* key) {
        return check[key].is_null() ? "" : check[key].get<std::string>();
      };
      if (check["status"] != "ok" && check["name"] != "perf" && check["name"] != "ptrace")
        lines.push_back(fmt::format("{} {} {}: {} => {}", text("status"), text("name"), text("nodes"),
                                    text("found"), text("remedy")));
    }
    return lines;
  }
};

TEST_F(Doctor, NamesEachFaultWithItsRemedy) {
  EXPECT_THAT(complaints(), IsEmpty());
  output("cp ../cluster/plugstack.conf sound.conf; cp -a ../prefix sound");
  const std::string stack = " ../cluster/plugstack.conf";
  const std::pair<std::string, const char*> faults[] = {
      {"sed -i 's/^/#/'" + stack,
       "problem plugstack.conf : .* does not load jobwake => Add .*optional /.*spank_jobwake.so config="},
      {"echo \"include $PWD/sound.c*\" >>" + stack, "problem .* loaded twice"},
      {"sed -i s/optional/required/" + stack, "warning .*required.* => Write optional"},
      {"sed -i s,/lib/,/lib64/," + stack, "problem .* which is not there => Name /"},
      {"sed -i s/config=/conf=/" + stack, "problem .* has the argument"},
      {"touch other.toml; chmod 644 other.toml; sed -i \"s,config=.*,config=$PWD/other.toml,\"" + stack,
       "warning settings : the plugin records to each user's home"},
      {"echo 'const unsigned plugin_version = 0x140b09;' | gcc -shared -xc - -o "
       "../prefix/lib/jobwake/spank_jobwake.so",
       "problem plugin : .* built for Slurm 20.11, and this is 2.* => Build"},
      {"rm ../prefix/lib/jobwake/jobwake-collector", "problem installation : .*collector is missing"},
      {"echo 'pth = 1' >>../prefix/etc/jobwake.toml", "problem settings : .*jobwake.toml:5: unknown key"},
      {"echo -e '[policy]\\npartitions = [\"gpu*\"]' >>../prefix/etc/jobwake.toml",
       "problem policy : .*'gpu.', which is no partition => Name one of: all"},
      {"echo -e '[policy]\\npartitions = [\"All\"]' >>../prefix/etc/jobwake.toml",
       "problem policy : .* => Case matters: Slurm has 'all'"},
      {"echo -e '[policy]\\naccounts = [\"Physics\"]' >>../prefix/etc/jobwake.toml",
       "problem policy : .* => Write 'physics'"},
      {"chmod 666 ../prefix/etc/jobwake.toml", "problem settings .* => chmod 644"},
      {"chmod -t ../store", "problem store .*remove each other's.* => jobwake setup-store"},
      {"chmod g-s ../store", "warning store .*admins cannot read"},
      {"rmdir ../store", "problem store .* is missing"},
      {"chmod 755 ../spool", "problem spool .* => install -d -m 1777"}};
  for (const auto& [fault, complaint] : faults) {
    output(fault);
    EXPECT_THAT(complaints(), Contains(testing::ContainsRegex(complaint))) << fault;
    output("cp sound.conf" + stack +
           "; cp -a sound/{etc,lib} ../prefix; chmod 1777 ../spool; jobwake setup-store --group $(id -g)");
  }
  write_settings("[policy]\npartitions = ['a*', 'all']\naccounts = ['physics']");
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Doctor, FindsTheNodeWithoutThePluginAndLeavesNoRecording) {
  output("scontrol update node=n4 state=down reason=test");
  EXPECT_THAT(complaints("--nodes"),
              testing::UnorderedElementsAre(HasSubstr("problem job n3: a job was not profiled"),
                                            HasSubstr("warning job n4: not checked")));
  EXPECT_THAT(output("jobwake doctor --nodes 'n[1-2]' -- --partition=all"),
              HasSubstr("job on n[1-2]: a job was profiled"));
  EXPECT_THAT(files_under(store()), IsEmpty());
  EXPECT_THAT(complaints("--nodes n9"), ElementsAre(HasSubstr("Slurm has no node n9")));
}

TEST(DoctorsKernelChecks, ReadTheLimitsOfAMockProcSys) {
  const Scratch mock;
  fs::create_directories(mock / "kernel/yama");
  EXPECT_THAT(check_perf(mock.path()).found, HasSubstr("no perf events"));
  write_text(mock / "kernel/perf_event_paranoid", "4\n");
  EXPECT_EQ(check_perf(mock.path()).remedy, "sysctl kernel.perf_event_paranoid=2");
  EXPECT_EQ(check_ptrace(mock.path()).status, Check::Status::ok);
  write_text(mock / "kernel/yama/ptrace_scope", "2\n");
  EXPECT_EQ(check_ptrace(mock.path()).remedy, "sysctl kernel.yama.ptrace_scope=1");
}

TEST(DoctorsSpoolCheck, KnowsTheDirectoriesThatArePrivateToAJob) {
  const Scratch site;
  write_text(site / "slurm.conf", "");
  const auto vanishes = [&](const char* spool, const char* name, const char* plugin) {
    const Check check = check_spool(spool, {{"SLURM_CONF", site / "slurm.conf"}, {name, plugin}});
    return check.found.find("is private to each job") != std::string::npos;
  };
  EXPECT_TRUE(vanishes("/tmp/spool", "NamespaceType", "namespace/tmpfs"));
  EXPECT_FALSE(vanishes("/tmp/spool", "JobContainerType", "job_container/none"));
  write_text(site / "job_container.conf", "# Dirs=/var/tmp\nBasePath=/var/tmp\n");
  EXPECT_FALSE(vanishes("/var/tmp", "JobContainerType", "job_container/tmpfs"));

  write_text(site / "job_container.conf", "NodeName=n1 BasePath=/local dirs=/dev/shm,/var/tmp/\n");
  EXPECT_TRUE(vanishes("/var/tmp", "JobContainerType", "job_container/tmpfs"));
  EXPECT_FALSE(vanishes("/var/tmp2", "JobContainerType", "job_container/tmpfs"));
  EXPECT_FALSE(vanishes("/tmp", "JobContainerType", "job_container/tmpfs"));

  write_text(site / "namespace.yaml", "defaults:\n  base_path: \"/local\"\n  dirs: \"/tmp,/var/tmp\"\n");
  EXPECT_TRUE(vanishes("/var/tmp/jobwake", "NamespaceType", "namespace/linux"));
  EXPECT_FALSE(vanishes("/local", "NamespaceType", "namespace/linux"));
}

using SetupStore = Sandbox;

TEST_F(SetupStore, MakesAStoreButOpensUpNoOtherDirectory) {
  EXPECT_EQ(
      output(
          "umask 077; jobwake setup-store new/store --group $(id -gn) >/dev/null; stat -c %a new new/store"),
      "755\n3777\n");
  EXPECT_THAT(output("jobwake doctor --store new/store || true"), testing::ContainsRegex("ok +store"));
  EXPECT_THAT(output(program("refuse_perf") + " jobwake doctor || true"),
              testing::ContainsRegex("warning +perf"));
  EXPECT_THAT(run("jobwake setup-store . --group $(id -gn)").err, HasSubstr("which is no part of a store"));
  EXPECT_THAT(run("jobwake setup-store other --group 'no such'").err,
              HasSubstr("there is no group 'no such'"));
}

}  // namespace jobwake::test
