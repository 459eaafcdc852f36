#include "tests/support/diagnosed.hpp"

#include "lib/sys/error.hpp"

namespace jobwake::test {

std::vector<int> Diagnosed::culprit_ranks() const {
  std::vector<int> ranks;
  for (const Json& culprit : all_.at("culprits")) ranks.push_back(culprit.at("rank"));
  return ranks;
}

std::vector<std::string> Diagnosed::culprit_functions() const {
  std::vector<std::string> names;
  for (const Json& frame : all_.at("culprits").at(0).at("frames")) names.push_back(frame.at("function"));
  return names;
}

const Json& Diagnosed::class_of(int rank) const {
  for (const Json& each : all_.at("classes")) {
    if (std::count(each.at("ranks").begin(), each.at("ranks").end(), rank) > 0) return each;
  }
  fail("rank {} is in no class of {}", rank, all_.dump());
}

void Diagnosed::expect_culprit(int rank, const std::string& file, int line, const std::string& node) const {
  SCOPED_TRACE(headline());
  ASSERT_THAT(culprit_ranks(), ElementsAre(rank));
  const Json& culprit = all_.at("culprits").at(0);
  EXPECT_EQ(culprit.at("node"), node.empty() ? fmt::format("n{}", rank + 1) : node);
  ASSERT_FALSE(culprit.at("place").is_null());
  EXPECT_THAT(culprit.at("place").at("file").dump(), HasSubstr("/" + file));
  EXPECT_EQ(culprit.at("place").at("line"), line);
  EXPECT_THAT(culprit.at("frames"), Contains(culprit.at("place")));
  EXPECT_THAT(headline(), HasSubstr(fmt::format("({}:{})", file, line)));
}

}  // namespace jobwake::test
