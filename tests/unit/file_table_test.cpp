// The collector's table of files stays short, and knows their file systems.

#include "spank_plugin/collector/probes/costs/file_table.hpp"

#include "spank_plugin/collector/probes/costs/file_names.hpp"
#include "spank_plugin/collector/probes/costs/late_names.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

std::vector<FileUse> rows_after(size_t count, std::string (*path_of)(size_t)) {
  FileTable table;
  for (size_t i = 0; i < count; ++i)
    table.add(table.row_of(path_of(i), FileOperation::write), {.caller = static_cast<uint32_t>(i)}, 1);
  CostLog log;
  table.write(log);
  Recording recording;
  log.write(recording, Extent::everything);
  return recording.file_uses;
}

std::string letters_of(size_t number) {
  std::string letters = std::to_string(number);
  for (char& letter : letters) letter = static_cast<char>(letter - '0' + 'a');
  return letters;
}

}  // namespace

TEST(TableOfFiles, HasOneRowForPathsThatDifferByNumbers) {
  const std::vector<FileUse> rows =
      rows_after(100'000, [](size_t i) { return fmt::format("/scratch2/run7/{}/part{:06}.h5", i % 10, i); });
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].path, "/scratch2/run7/*/part*.h5");
  EXPECT_EQ(rows[0].time_us, 100'000);
  EXPECT_LE(rows[0].callers_us.size(), 32);
}

TEST(TableOfFiles, IsBoundedWhateverTheNamesAndLosesNoTime) {
  const std::vector<FileUse> in_one = rows_after(5000, [](size_t i) { return "/data/" + letters_of(i); });
  EXPECT_EQ(in_one.size(), 13);
  EXPECT_EQ(in_one.back().path, "/data/*");
  const std::vector<FileUse> in_many =
      rows_after(5000, [](size_t i) { return "/" + letters_of(i) + "/data"; });
  EXPECT_EQ(in_many.size(), 257);
  EXPECT_EQ(in_many.back().path, "");
  EXPECT_EQ(in_many.back().time_us, 5000 - 256);
}

TEST(NameThatIsReadLate, IsBelievedOnlyAsFarAsItRepeats) {
  LateNames names;
  const auto believed = [&](SeenFile::Kind kind, const char* path) {
    return names.believed({}, {kind, path});
  };
  using enum SeenFile::Kind;
  EXPECT_EQ(believed(open, "/data/a/out1.h5"), "/data/a/out1.h5");
  EXPECT_EQ(believed(open, "/data/a/out2.h5"), "/data/a/out2.h5");
  EXPECT_EQ(believed(open, "/data/b/cat.png"), "/data/*");
  EXPECT_EQ(believed(open, "/data/b/dog.png"), "/data/*");
  EXPECT_EQ(believed(open, "/data/b/dog.png"), "/data/b/dog.png");
  EXPECT_EQ(believed(likely, "/home/eva/in/x.npy"), "");
  EXPECT_EQ(believed(likely, "/home/eva/in/y.npy"), "/home/eva/in/*");
  EXPECT_EQ(believed(likely, "/home/eva/no/path/but a secret"), "/home/eva/*");
}

TEST(FileSystem, IsThatOfTheLongestMountPoint) {
  const std::string mounts =
      "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
      "30 21 0:40 / /my\\040data rw - autofs auto rw\n"
      "31 30 0:41 / /my\\040data rw shared:2 master:3 - nfs4 server:/data rw\n";
  EXPECT_EQ(file_system_of("/my data/in", mounts), "nfs4");
  EXPECT_EQ(file_system_of("/my data", mounts), "nfs4");
  EXPECT_EQ(file_system_of("/my database/in", mounts), "ext4");
}

}  // namespace jobwake::test
