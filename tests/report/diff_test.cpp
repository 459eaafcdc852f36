#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Diff : public Sandbox {
 protected:
  /// Gives the job's id.
  std::string record(const std::string& command) const {
    output("jobwake run -- " + command);
    return report()["job"]["id"].get<std::string>() + " ";
  }

  /// Other tests take the CPUs at times, which is a true difference but not the one looked for.
  std::vector<Json> changes(const std::string& arguments) const {
    const Json all = Json::parse(output("jobwake diff --format json " + arguments));
    std::vector<Json> list(all["changes"].begin(), all["changes"].end());
    std::erase_if(list, [](const Json& change) { return change["frames"][0]["module"].is_null(); });
    return list;
  }

  void build(const std::string& edit, const std::string& options) const {
    write_text(work() / "app.c", R"(#include "burn.h"
      KEEP static void stays(void) { burn(0.8); sink = 1; }
      KEEP static void grows(void) { burn(0.1); sink = 2; }
      int main(void) { stays(); grows(); return 0; })");
    output(fmt::format("sed -i '{}' app.c; gcc -g {} -I{} -o app app.c", edit, options,
                       shell_word(program_source("").native())));
  }
};

TEST_F(Diff, FindsTheOneChangeAcrossARebuild) {
  build("", "-O2");
  const std::string before = record("./app");
  EXPECT_THAT(changes(before + record("./app")), IsEmpty());
  build("s/0[.]1/0.8/; 1s/^/\\n\\n/", "-O1");
  const std::string after = record("./app");
  const std::vector<Json> gains = changes(before + after);
  ASSERT_EQ(gains.size(), 1) << output("jobwake diff " + before + after);
  EXPECT_EQ(gains[0]["frames"][1]["function"], "grows");
  EXPECT_NEAR(gains[0]["change_seconds"], 0.7, 0.1);
  EXPECT_NEAR(changes(after + before).at(0)["change_seconds"], -0.7, 0.1);
  EXPECT_THAT(output("jobwake diff " + before + after),
              testing::ContainsRegex("[+]0[.].. s +burn.h:.* burn < grows < main\n"));
}

TEST_F(Diff, ComparesOtherRankCountsPerRankOrInSum) {
  build("s/0[.]1/0/", "-O2");
  const auto ranks = [&](int count) {
    return record(
        fmt::format("sh -c 'for r in $(seq 0 {}); do RANK=$r LOCAL_RANK=$r WORLD_SIZE={} ./app & done; wait'",
                    count - 1, count));
  };
  const std::string jobs = ranks(1).append(ranks(3));
  EXPECT_THAT(changes(jobs), IsEmpty());
  EXPECT_NEAR(changes(jobs + "--sum").at(0)["change_seconds"], 1.6, 0.15);
  EXPECT_EQ(run("jobwake diff last").status, 2);
  EXPECT_THAT(run("jobwake diff last 77").err, HasSubstr("no recording of job 77"));
}

}  // namespace jobwake::test
