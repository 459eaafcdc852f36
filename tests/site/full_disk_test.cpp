// Small homes, quotas and full disks: what the store takes of them, and what becomes of output files.

#include "tests/support/pruned_store.hpp"

namespace jobwake::test {

class SmallDisk : public PrunedStore {
 protected:
  void TearDown() override {
    if (mounted_) shell("umount -l " + disk().native());
  }

  fs::path disk() const { return work() / "disk"; }
  void mount(const std::string& size) {
    output("mkdir disk; mount -t tmpfs -o mode=1777,size=" + size + " small disk");
    mounted_ = true;
  }
  void fill() const { run("cat /dev/zero >disk/ballast"); }

  /// The store is then in $HOME, which `at_home` puts on the small disk.
  void use_default_store(const std::string& more = "") const {
    write_text(settings_file(), fmt::format("[store]\nspool = '{}'\n{}\n", spool().native(), more));
  }
  std::string at_home() const { return "export HOME=" + disk().native() + "; "; }
  fs::path default_store() const { return disk() / ".local/state/jobwake"; }
  uint64_t default_store_kib() const { return std::stoul(output("du -sk " + default_store().native())); }

  /// A new build of a program of that size, which computes a little and then writes as many MiB as it is
  /// told.
  void build(int number, size_t size_kib) const {
    write_text(work() / "writer.c", R"(
      #include <stdio.h>
      #include <stdlib.h>
      #include <time.h>
      const char table[SIZE] = {BUILD};
      int main(int argc, char** argv) {
        while (clock() < CLOCKS_PER_SEC / 5) continue;
        for (long left = atol(argv[1]) << 20; left > 0; --left) putchar(table[0]);
        return fflush(stdout) != 0 || ferror(stdout);
      })");
    output(
        fmt::format("cc -g -Wl,--build-id -DBUILD={} -DSIZE={} -o writer writer.c", number, size_kib << 10));
  }
  std::string notes_at_home() const {
    return Json::parse(output(at_home() + "jobwake report last --format json"))["coverage"]["notes"].dump();
  }

 private:
  bool mounted_ = false;
};

TEST_F(SmallDisk, JobsFitIntoASmallHomeAsTheyDoWithoutUs) {
  ONLY_AS_ROOT();
  mount("40m");
  use_default_store();
  for (int number = 1; number <= 3; ++number) {
    build(number, 10 << 10);
    EXPECT_EQ(run(fmt::format("{}jobwake run -- ./writer 12 >disk/{}", at_home(), number)).status, 0);
    EXPECT_THAT(notes_at_home(), HasSubstr("no copy of writer is kept"));
  }
  output("rm disk/[123]");
  build(4, 100);
  output(at_home() + "jobwake run -- ./writer 0");
  EXPECT_THAT(notes_at_home(), Not(HasSubstr("no copy")));
  EXPECT_EQ(list_directory(default_store() / "root/binaries").size(), 1);
}

TEST_F(SmallDisk, TheDefaultStoreKeepsItsBoundByItselfAndANamedOneKeepsAll) {
  use_default_store("max_personal_mib = 1");
  output("mkdir -p " + default_store().native());
  for (uint32_t job = 1; job <= 8; ++job) add({job, days_ago(10 - job)}, padded_to(100 << 10));
  output("cp -a ../store/* " + default_store().native());
  const fs::path notes = default_store() / user_directory_name(::geteuid()) / "binaries/notes";
  write_text(notes, "mine");
  std::string said;
  for (int number = 1; number <= 4; ++number) {
    build(number, 200);
    output(at_home() + "jobwake run -- ./writer 0");
    said += notes_at_home();
  }
  EXPECT_LE(default_store_kib(), 1024);
  EXPECT_THAT(said, HasSubstr("oldest jobs were removed"));
  EXPECT_THAT(said, HasSubstr("copies of earlier builds were removed"));
  EXPECT_THAT(said, Not(HasSubstr("no copy")));
  EXPECT_EQ(run(at_home() + "jobwake report 1").status, 1);
  EXPECT_EQ(run(at_home() + "jobwake report 8").status, 0);
  EXPECT_EQ(read_text(notes), "mine");

  output("jobwake run --store ../store -- ./writer 0; jobwake report 1 --store ../store");
}

TEST_F(SmallDisk, PlainPruneBringsTheDefaultStoreWithinItsBound) {
  ONLY_AS_ROOT();
  mount("40m");
  for (int number = 1; number <= 2; ++number) {
    build(number, 10 << 10);
    output("jobwake run -- ./writer 0");
  }
  EXPECT_EQ(prune("")["removed_binaries"], 0);
  output(fmt::format("mkdir -p {0}; cp -a ../store/* {0}", default_store().native()));
  use_default_store();
  output(at_home() + "jobwake prune");
  EXPECT_LE(default_store_kib(), 4096);
  EXPECT_EQ(Json::parse(output(at_home() + "jobwake list --format json"))["jobs"].size(), 2);
}

TEST_F(SmallDisk, ARecordingWaitsInTheSpoolRatherThanTakeTheLastOfADiskOrAQuota) {
  ONLY_AS_ROOT();
  mount("40m");
  output("head -c 39M /dev/zero >disk/ballast");
  EXPECT_THAT(run("jobwake run --store disk -- true").err,
              HasSubstr("and leave room for jobs: No space left"));
  ASSERT_EQ(files_under(spool()).size(), 1);
  EXPECT_THAT(run(mocked("MOCK_QUOTA='100000 99000'") + "recover").err, HasSubstr("Disk quota exceeded"));
  EXPECT_EQ(files_under(spool()).size(), 1);
  output(mocked("MOCK_QUOTA='100000 90000'") + "recover");
  EXPECT_THAT(files_under(spool()), IsEmpty());
}

TEST_F(SmallDisk, AFullQuotaOnlyPutsOffPacking) {
  add({.nodes = 2});
  add({.node = 2, .nodes = 2});
  EXPECT_THAT(output(mocked("MOCK_QUOTA='100000 99000'") + "prune"), HasSubstr("1 job could not be packed"));
  EXPECT_EQ(files_under(store()).size(), 2);
  EXPECT_EQ(prune("")["packed_files"], 2);
}

TEST_F(SmallDisk, AFullOneKeepsTheOldOutputAndGetsNoOtherFile) {
  ONLY_AS_ROOT();
  mount("1m");
  add({});
  output("cd disk; echo old | tee plain linked target; ln linked second; ln -s target link");
  fill();
  const std::string before = everything("disk/*");
  for (const char* command : {"report 1 --format html", "export 1", "list", "nightly --format prometheus"}) {
    for (const char* file : {"plain", "link", "new"})
      EXPECT_THAT(run(fmt::format("jobwake {} -o disk/{}", command, file)).err, HasSubstr("No space left"));
  }
  EXPECT_EQ(everything("disk/*"), before);
  EXPECT_EQ(run("jobwake report 1 --format html -o disk/linked").status, 1);
  EXPECT_EQ(output("cd disk; cat plain linked target; ls -A | wc -l"), "old\nold\nold\n6\n");
}

TEST_F(SmallDisk, NightlyReportsThoughItsCacheCannotBeWritten) {
  ONLY_AS_ROOT();
  mount("1m");
  for (uint32_t job = 1; job <= 20; ++job) add({job});
  const std::string command = "jobwake nightly --date 2026-03-10 --format json";
  const Outcome usual = run(command);
  EXPECT_EQ(usual.err, "");
  fill();
  for (const char* cache : {"disk", "/proc/none"}) {
    const Outcome outcome = run(command + " --cache " + cache);
    EXPECT_EQ(outcome.out, usual.out);
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("the report is whole")));
  }
}

using OutputFile = PrunedStore;

TEST_F(OutputFile, KeepsWhatTheNameStoodFor) {
  add({});
  const std::string text = output("jobwake list");
  output(
      "umask 027; head -c 9999 /dev/zero | tee private linked >log; chmod 604 private; ln linked second; "
      "mkdir to; ln -s ../private to/link; ln -s missing dangling; mkfifo fifo; cat fifo >from_fifo & "
      "for file in to/link linked dangling fifo new /dev/null; do jobwake list -o $file; done; wait");
  for (const char* file : {"private", "second", "missing", "from_fifo", "new"})
    EXPECT_EQ(read_text(work() / file), text) << file;
  EXPECT_EQ(output("stat -c '%a %F' private new to/link dangling fifo"),
            "604 regular file\n640 regular file\n777 symbolic link\n777 symbolic link\n640 fifo\n");
  EXPECT_EQ(output("jobwake list -o /dev/stdout | cat"), text);
  EXPECT_EQ(output("echo first >log; jobwake list -o /dev/stdout >>log; cat log"), "first\n" + text);
}

TEST_F(OutputFile, FollowsTheRightsOfTheFileAndNotOfItsDirectory) {
  ONLY_AS_ROOT();
  output(
      "mkdir -m 755 closed; echo old | tee closed/open protected theirs; chown nobody closed/open protected "
      "theirs; "
      "chmod 444 protected; jobwake list --format json -o theirs");
  EXPECT_EQ(output("stat -c %U theirs"), "nobody\n");
  output(as_user() + "jobwake list --format json -o closed/open");
  EXPECT_THAT(read_text(work() / "closed/open"), StartsWith("{"));
  EXPECT_EQ(run(as_user() + "jobwake list -o protected").status, 1);
  EXPECT_EQ(read_text(work() / "protected"), "old\n");
}

}  // namespace jobwake::test
