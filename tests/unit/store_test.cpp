// The store's layout and modes, among planted links and taken names.

#include "lib/recording/store.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class Store : public testing::Test {
 protected:
  Store() { ::umask(0); }

  Scratch root_;
  std::string user_ = user_directory_name(::geteuid());
  Step step_{.job = "12_3", .job_id = 15, .id = "0", .node = "n1", .started_unix_us = 86'400'000'000};
};

TEST_F(Store, NamesFilesByUserDateJobStepAndNode) {
  EXPECT_EQ(put_in_store(root_.path(), step_, "one"),
            root_ / user_ / "1970-01-02/12_3=15/0.n1.141dd76000.jwk");
  EXPECT_EQ(read_text(put_in_store(root_.path(), step_, "two")), "two");
  EXPECT_EQ(list_directory(root_ / user_ / "1970-01-02/12_3=15").size(), 1);
  EXPECT_EQ(parse_job_directory("12_3=15~2").job, "12_3");
  EXPECT_EQ(parse_job_directory("12_3=15~2").job_id, "15");
}

TEST_F(Store, LetsAGroupReadOnlyIfTheRootIsSetgid) {
  EXPECT_EQ(fs::status(put_in_store(root_ / "personal", step_, "")).permissions(), fs::perms(0600));
  ::chmod(root_.path().c_str(), 03777);
  const fs::path file = put_in_store(root_.path(), step_, "");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0640));
  EXPECT_EQ(fs::status(file.parent_path()).permissions(), fs::perms(02770));
}

TEST_F(Store, StepsAroundALinkAndAFifo) {
  fs::create_directory(root_ / "elsewhere");
  fs::create_directory_symlink(root_ / "elsewhere", root_ / user_);
  ::mkfifo((root_ / (user_ + "~1")).c_str(), 0666);
  EXPECT_THAT(put_in_store(root_.path(), step_, "").native(), StartsWith(root_ / (user_ + "~2/")));
  EXPECT_TRUE(fs::is_empty(root_ / "elsewhere"));
}

TEST_F(Store, AJobCannotChooseAPath) {
  step_.node = step_.job = "../../x";
  EXPECT_EQ(put_in_store(root_.path(), step_, "").parent_path(), root_ / user_ / "1970-01-02/------x=15");
}

}  // namespace jobwake::test
