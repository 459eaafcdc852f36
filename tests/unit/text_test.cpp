// Ranges, node lists and quoting.

#include "lib/sys/text.hpp"
#include "lib/sys/ranges.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Ranges, ReadAsUsersTypeThem) {
  for (const char* text : {"0-3,7", "7,0-3", " 0 - 3 , 7 ", "[0-3,7]", "00-03,7,2,"}) {
    EXPECT_THAT(parse_ranges(text), ElementsAre(0, 1, 2, 3, 7)) << text;
  }
  EXPECT_EQ(format_ranges({7, 0, 1, 2, 3, 3, 9, 10}), "0-3,7,9-10");
}

TEST(Ranges, RefuseWhatIsMalformedOrHuge) {
  for (const char* text : {"a", "-1", "3-", "3-1", "1.5", "99999999999"}) {
    EXPECT_THAT(failure_of([&] { parse_ranges(text); }), HasSubstr("is not a number or a range")) << text;
  }
  EXPECT_THAT(failure_of([] { parse_ranges(""); }), HasSubstr("is not a list"));
  EXPECT_THAT(failure_of([] { parse_ranges("0-4294967295"); }), HasSubstr("more than 4000000"));
}

TEST(NodeLists, ExpandAndContract) {
  EXPECT_THAT(expand_node_list("n[08-10,12],login,r[1-2]c[3-4]"),
              ElementsAre("n08", "n09", "n10", "n12", "login", "r1c3", "r1c4", "r2c3", "r2c4"));
  EXPECT_EQ(format_node_list({"n09", "login", "n10", "n08", "gpu7", "n08"}), "login,gpu7,n[08-10]");
  EXPECT_THAT(failure_of([] { expand_node_list("n[1-4"); }), HasSubstr("lacks a ']'"));
  EXPECT_THAT(failure_of([] { expand_node_list("a[0-9999]b[0-9999]"); }), HasSubstr("too long"));
  EXPECT_THAT(failure_of([] { expand_node_list("n[0-3999999]"); }), HasSubstr("too long"));
  EXPECT_THAT(failure_of([] { expand_node_list("n[" + std::string(300, '0') + "-9]"); }),
              HasSubstr("longer than 255"));
}

TEST(Text, ControlCharactersBecomeVisible) {
  EXPECT_EQ(printable("a\tb\x1b[0m\xc2\x9b é"), "a\\x09b\\x1b[0m\\x9b é");
}

TEST(Text, AShellWordSurvivesTheShell) {
  for (const std::string text : {"plain", "", "it's $(id) `x` \"*\" \\ ~\n"}) {
    EXPECT_EQ(shell("printf %s " + shell_word(text)).out, text);
  }
}

}  // namespace jobwake::test
