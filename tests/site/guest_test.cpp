// What changes the machine, and so runs only in the guest of ./dev test-site: NFS, and the admin's guide.

#include "lib/sys/text.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class InGuest : public Unstarted<> {
 protected:
  void SetUp() override {
    if (!as_a_site()) GTEST_SKIP() << "needs the guest of ./dev test-site";
  }
};

using AdminsGuide = InGuest;

TEST_F(AdminsGuide, LeadsFromThePackageToTheFirstNightlyPage) {
  start_cluster();
  // To index all man pages anew would take the guest many minutes.
  output(
      "rm -r ../prefix; : >../cluster/plugstack.conf; ln -sf $PWD/../cluster/plugstack.conf /etc/slurm; "
      "rm -f /var/lib/man-db/auto-update; groupadd hpcadmins; mkdir /shared; cp " SOURCE_DIR
      "/build/packages/*.deb .");
  // The commands of its first section, but for those that build the package.
  output(R"(sed -n '/^## From install/,/^## /p' )" SOURCE_DIR
         R"(/docs/admin.md | sed -n '/^2\. /,$p' | sed -n '/```sh/,/```$/{/```/d; s/^   //p}' >guide.sh)");
  const Outcome outcome = run("timeout 500 bash -ex guide.sh");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("on n[1-4]: a job was profiled, and its recording reached the store"));
  EXPECT_THAT(output("cat /shared/jobwake-pages/2*/index.html"), HasSubstr("1 profiled job"));
  output("dpkg --purge jobwake; rm /etc/jobwake.toml /etc/slurm/plugstack.conf");
}

using OnNfs = InGuest;

TEST_F(OnNfs, AnotherClientSeesEachJobAtOnceAndRootSquashDoesNoHarm) {
  output("jobwake setup-store /srv/nfs/squashing/store --group adm; mkdir -m 1777 /srv/nfs/squashing/spool");
  write_text(settings_file(), "[store]\npath = '/mnt/nfs-of-nodes/store'\nspool = '/mnt/nfs-of-nodes/spool'");
  start_cluster();
  const std::string user = as_user("daemon");
  const std::string on_login = " --store /mnt/nfs-of-login/store";
  for (const std::string job : {"1", "2"}) {
    // That client now remembers that there is no such job.
    EXPECT_THAT(run(user + "jobwake report " + job + on_login).err, HasSubstr("no recording"));
    output(user + "srun -N2 --profile-calls " + program("split") + " 0.5 0");
    EXPECT_THAT(output(user + "jobwake report " + job + on_login), HasSubstr("2 of 2 ranks recorded"));
  }
  EXPECT_THAT(files_under("/srv/nfs/squashing/spool"), IsEmpty());

  const std::string admin = as_user("bin", "adm");
  EXPECT_THAT(output(admin + "jobwake nightly --date today" + on_login), HasSubstr("2 profiled jobs"));
  EXPECT_THAT(output("jobwake prune" + on_login), HasSubstr("4 files of 2 jobs"));
  EXPECT_THAT(output(user + "jobwake report 1"), HasSubstr("2 of 2 ranks recorded"));
  EXPECT_THAT(output(admin + "jobwake prune --older-than 1s"), HasSubstr("emoved 2 jobs"));
}

}  // namespace jobwake::test
