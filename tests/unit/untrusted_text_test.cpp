// Names that are malformed, that steer their reader, or that have no end.

#include <nlohmann/json.hpp>

#include "analyzer/symbols/demangle.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"
#include "tests/support/doubling_symbol.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(UntrustedText, MalformedAndInvisibleCharactersBecomeVisible) {
  EXPECT_EQ(printable("\xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x80"),
            R"(\xff \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x80)");
  EXPECT_EQ(printable("\u202e\u202c \u2066\u2069 \u200b \u2028 \ufeff \U000e0041"),
            R"(\u202e\u202c \u2066\u2069 \u200b \u2028 \ufeff \U000e0041)");
  EXPECT_EQ(printable("größe 解く שלום 🚀"), "größe 解く שלום 🚀");
}

TEST(UntrustedText, JsonKeepsItsValue) {
  const nlohmann::json value = {"a\u202e\u202c\U000e0041é\x7f"};
  EXPECT_EQ(with_visible_escapes(value.dump()), R"(["a\u202e\u202c\udb40\udc41é\u007f"])");
  EXPECT_EQ(nlohmann::json::parse(with_visible_escapes(value.dump(1))), value);
}

TEST(UntrustedText, IsCutBetweenCharactersAndStaysDistinct) {
  EXPECT_EQ(first_bytes("a解く", 5), "a解");
  const std::string start(max_shown_name_bytes, 'x');
  EXPECT_EQ(bounded_name(start), start);
  EXPECT_EQ(bounded_name(start + "a").size(), max_shown_name_bytes);
  EXPECT_NE(bounded_name(start + "a"), bounded_name(start + "b"));
}

TEST(UntrustedText, ASymbolThatDoublesAtEachLevelGetsAShortName) {
  EXPECT_EQ(demangle("_Z4workI" + doubling_type(2) + "Evv"),
            "void work<Pair<Pair<int, int>, Pair<int, int> > >()");
  for (const int depth : {10, 22, 34})
    EXPECT_THAT(demangle("_Z4workI" + doubling_type(depth) + "Evv"), StartsWith("void work<...>"));
  EXPECT_NE(demangle("_Z4workI" + doubling_type(33) + "Evv"),
            demangle("_Z4workI" + doubling_type(34) + "Evv"));
}

// The demangler searches all of a pack expansion before it prints any of it.
TEST(UntrustedText, ASymbolThatIsSlowWithoutOutputIsGivenUp) {
  EXPECT_LE(demangle("_Z4workIDp" + doubling_type(35) + "Evv").size(), max_shown_name_bytes);
  EXPECT_EQ(demangle("_Z4nextv"), "next()");
}

}  // namespace jobwake::test
