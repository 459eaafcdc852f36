// The bounds of functions in stripped files, against those that readelf prints.

#include "lib/binary/unwind_ranges.hpp"

#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(UnwindRanges, AreReadelfsWithAndWithoutTheLinkersTable) {
  const Scratch directory;
  const std::string program = directory / "program";
  for (const std::string option : {"--eh-frame-hdr", "--no-eh-frame-hdr"}) {
    SCOPED_TRACE(option);
    const Outcome listed =
        shell(fmt::format("echo 'int main(){{}}' | gcc -xc -static -s -Wl,{0} -o {1} - && readelf -wf {1} | "
                          R"(sed -n 's/.* FDE .*pc=\(.*\)\.\./\1 /p' | sort)",
                          option, program));
    const std::vector<std::string> lines = lines_of(listed.out);
    ASSERT_GT(lines.size(), 500) << listed.err;
    const ElfFile file = ElfFile::open(open_regular(program).fd).value();
    EXPECT_EQ(file.section(".eh_frame_hdr") != nullptr, option == "--eh-frame-hdr");

    const UnwindRanges ranges(file);
    uint64_t last_end = 0;
    for (const std::string& line : lines) {
      const uint64_t start = std::stoull(line, nullptr, 16);
      const uint64_t end = std::stoull(line.substr(line.find(' ')), nullptr, 16);
      if (start == end) continue;
      ASSERT_EQ(ranges.find(start).value().end, end) << line;
      ASSERT_EQ(ranges.find(end - 1).value().start, start) << line;
      ASSERT_EQ(ranges.find(start - 1).has_value(), start <= last_end) << line;
      last_end = end;
    }
    EXPECT_FALSE(ranges.find(last_end));
  }
}

}  // namespace jobwake::test
