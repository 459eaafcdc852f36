// Nothing is removed but what jobwake can show that it wrote.

#include "lib/gpu_code/entry.hpp"
#include "lib/recording/wire.hpp"
#include "tests/support/cluster.hpp"
#include "tests/support/pruned_store.hpp"

namespace jobwake::test {

using OwnFiles = PrunedStore;

TEST_F(OwnFiles, PruneLeavesADirectoryThatIsNoStoreWhole) {
  output(
      "mkdir -p scratch/{alice,$(id "
      "-un)}/{binaries,cubins,nightly/2024-05-01,2024-05-01/{run7,8,9},2024-05-02}; "
      "for user in scratch/*; do (cd $user; cp /bin/true binaries/my_solver; "
      "cp /bin/true binaries/0123456789abcdef0123456789abcdef01234567; "
      "echo data | tee cubins/0123456789abcdef-5{,.inventory} nightly/2024-05-01/build.log "
      "2024-05-01/run7/results.h5 2024-05-01/8/{0.n1.5f.jwk,0.n2.5f.jwk,packed.jwk,.packed.jwk.new}); done; "
      "find scratch -exec touch -d 2024-05-01 {} +");
  const std::string before = everything("scratch");
  for (const char* limits : {"", "--older-than 90d", "--max-size 0 --max-user-size 0"}) {
    EXPECT_THAT(output(std::string("jobwake prune --store scratch ") + limits),
                HasSubstr("was written by jobwake, so it is left as it is"));
    EXPECT_EQ(everything("scratch"), before) << limits;
  }
}

TEST_F(OwnFiles, PruneTakesOursFromAmongTheUsersOwn) {
  const fs::path file = add({.job = 1, .nodes = 2});
  add({.job = 1, .node = 2, .nodes = 2});
  add({2});
  nightly();
  const fs::path user = file.parent_path().parent_path().parent_path();
  const std::string cubin = "\177ELF and a kernel";
  fs::create_directory(user / "cubins");
  write_text(user / "cubins" / content_id(cubin), cubin);
  write_text(user / "cubins" / (content_id("a") + ".inventory"),
             wire::encode(GpuModule{1, "/lib", "", true}));
  write_text(user / "cubins" / content_id("\177ELF or a kernel!"), cubin);
  output(fmt::format(
      "cd {}; job=2026-03-10/1; file={}; mkdir $job/plots 2026-03-10/kept; cp -a . ../backup; "
      "cp $file $job/best.jwk; cp $file 2026-03-10/kept; head -c 99 $file >$job/.$(basename $file).new; "
      "cp binaries/* binaries/solver; head -c 99 binaries/solver >binaries/.0123456789abcdef.claim; "
      "echo mine | tee $job/{{notes.txt,.notes.new,plots/a.png}} nightly/2026-03-10/mail.txt; "
      "find . ../backup -exec touch -d 2026-03-10 {{}} +",
      user.native(), file.native()));
  const std::string backup = everything("../store/backup");

  EXPECT_EQ(prune("")["packed_files"], 2);
  const Json outcome = prune("--older-than 1d");
  EXPECT_EQ(outcome["removed_jobs"].size(), 2);
  EXPECT_EQ(outcome["kept_bytes"], 0);
  EXPECT_EQ(outcome["other_bytes"], std::stoi(output("find ../store -type f | xargs cat | wc -c")));
  EXPECT_THAT(lines_of(output("cd " + user.native() + "; find * -type f -o -empty | LC_ALL=C sort")),
              ElementsAre("2026-03-10/1/.notes.new", "2026-03-10/1/best.jwk", "2026-03-10/1/notes.txt",
                          "2026-03-10/1/plots/a.png", "2026-03-10/kept/" + file.filename().native(),
                          "binaries/solver", "cubins/" + content_id("\177ELF or a kernel!"),
                          "nightly/2026-03-10/mail.txt"));
  EXPECT_EQ(everything("../store/backup"), backup);
}

TEST_F(OwnFiles, APackTakesThePlaceOfNoOtherFile) {
  for (const std::string name : {"packed.jwk", ".packed.jwk.new"}) {
    add({.nodes = 2});
    const fs::path mine = add({.node = 2, .nodes = 2}).replace_filename(name);
    output("echo mine >" + mine.native() + "; touch -d 2026-03-10 " + mine.native());
    EXPECT_EQ(prune("")["packed_files"], 0);
    EXPECT_EQ(read_text(mine), "mine\n");
    fs::remove(mine);
  }
}

TEST_F(OwnFiles, RecoverTakesOnlyOursFromTheSpool) {
  const fs::path directory = open_spool(spool()).path();
  const std::string bytes = encode_snapshot(real_);
  const std::string name = spool_file_name(*real_.step);
  for (const std::string& each : {name, "." + name + ".new", std::string("copy.jwk"), std::string(".copy")})
    write_text(directory / each, bytes);
  write_text(directory / ".1.0.n1.5f.jwk.new", "mine");
  output("find ../spool -exec touch -d yesterday {} +; jobwake recover");
  EXPECT_THAT(list_directory(directory),
              testing::UnorderedElementsAre("copy.jwk", ".copy", ".1.0.n1.5f.jwk.new"));
  EXPECT_EQ(files_under(store()).size(), 1);
}

using OwnFilesOnCluster = Cluster;

TEST_F(OwnFilesOnCluster, TheDoctorRemovesOnlyItsOwnRecording) {
  const Step other{
      .cluster = "other", .job = "1", .job_id = 1, .id = "0", .node = "x1", .started_unix_us = unix_now_us()};
  Recording recording;
  recording.step = other;
  const fs::path file = put_in_store(store(), other, encode_snapshot(recording));
  write_text(file.parent_path() / "notes.txt", "mine");
  EXPECT_THAT(run("jobwake doctor --nodes n1").out, HasSubstr("its recording reached the store"));
  EXPECT_THAT(files_under(store()), ElementsAre(file, file.parent_path() / "notes.txt"));
}

}  // namespace jobwake::test
