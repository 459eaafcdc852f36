// What goes into a page as markup, and what as text.

#include "analyzer/html/page_parts.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Html, EscapesEveryTextButNoMarkup) {
  const std::string name = R"(<a href="x">'&)";
  EXPECT_EQ(html(R"(<p title="{}">{}</p>)", name, html("<b>{:.1f}</b>", 2.0)).markup(),
            R"(<p title="&lt;a href=&quot;x&quot;&gt;&#39;&amp;"><b>2.0</b></p>)");
}

TEST(Html, LetsNoDataEndItsElement) {
  EXPECT_THAT(data_element(R"(["</script>"])").markup(), HasSubstr(R"(["\u003c/script>"]</script>)"));
}

}  // namespace jobwake::test
