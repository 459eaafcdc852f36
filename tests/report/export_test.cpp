// The exports of one job of two ranks agree with each other, for each choice of ranks and metric.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Export : public Sandbox {
 protected:
  static constexpr const char* choices[] = {"", "--metric cpu", "--ranks 1", "--ranks 0 --metric cpu"};

  void SetUp() override {
    output(fmt::format(
        "jobwake run -- sh -c 'RANK=0 LOCAL_RANK=0 {0} 0.3 0.5 & RANK=1 LOCAL_RANK=1 {0} 0.6 0; wait'",
        program("split")));
  }
};

TEST_F(Export, AsPprofIsReadByGo) {
  if (run("go version").status != 0) GTEST_SKIP() << "needs go tool pprof";
  const auto pprof = [&](const std::string& options) {
    return output("go tool pprof -unit=us " + options + " job.pb.gz 2>&1");
  };
  const auto shown_seconds = [&](const std::string& options) {
    const std::string top = pprof("-top -nodefraction=0 " + options);
    return std::stod(top.substr(top.find("accounting for ") + 15)) / 1e6;
  };
  for (const std::string choice : choices) {
    output("jobwake export last --format pprof -o job.pb.gz " + choice);
    EXPECT_NEAR(shown_seconds(""), folded("last " + choice).total_seconds(), 1e-5) << choice;
  }
  output("jobwake export last --format pprof >job.pb.gz");
  EXPECT_NEAR(shown_seconds("-tagfocus=rank=1 -focus=^phase_a"), folded("last --ranks 1").seconds("phase_a"),
              1e-5);
  EXPECT_NEAR(shown_seconds("-tagfocus=rank=0"), folded("last --ranks 0").total_seconds(), 1e-5);
  EXPECT_THAT(pprof("-tags"), testing::ContainsRegex("node: Total.*\n.*: " +
                                                     report()["ranks"][0]["node"].get<std::string>()));
  EXPECT_THAT(pprof("-top -lines"), testing::ContainsRegex(fmt::format(
                                        "nap .*split.c:{}", line_of("split.c", "return nanosleep"))));
}

TEST_F(Export, AsCsvHasARowForEachRankAndLine) {
  for (const std::string choice : choices) {
    const std::string csv = output("jobwake export last --format csv " + choice);
    EXPECT_THAT(csv, StartsWith("job,step,rank,node,seconds,activity,function,file,line,module,call_path\n"));
    write_text(work() / "job.csv", csv);
    EXPECT_NEAR(std::stod(output("awk -F, '{ s += $5 } END { printf \"%.6f\", s }' job.csv")),
                folded("last " + choice).total_seconds(), 1e-5);
  }
  EXPECT_THAT(
      read_text(work() / "job.csv"),
      testing::ContainsRegex(",0,0,.*,compute,burn,.*split.c,[0-9]+,.*split,\".*;main;.*phase_a;burn\"\n"));

  output("objcopy --strip-debug --redefine-sym 'evil=+1+1,\"x' " + program("markup") +
         " renamed; jobwake run -- ./renamed");
  EXPECT_THAT(output("jobwake export last --format csv"), HasSubstr(R"(,compute,"'+1+1,""x",)"));
}

TEST_F(Export, AsATraceHasNestedSlicesForEachRank) {
  // The seconds in the slices of each name, by the name of their process.
  const auto slices = [&](const std::string& choice) {
    const Json trace = Json::parse(output("jobwake export last --format trace " + choice));
    std::map<int, std::string> processes;
    std::map<int, std::vector<Json>> open;
    std::map<std::string, std::map<std::string, double>> seconds;
    for (const Json& event : trace["traceEvents"]) {
      std::vector<Json>& stack = open[event["pid"]];
      if (event["name"] == "process_name")
        processes[event["pid"]] = event["args"]["name"].get<std::string>().substr(0, 6);
      if (event["ph"] == "B") stack.push_back(event);
      if (event["ph"] != "E") continue;
      EXPECT_EQ(stack.at(stack.size() - 1)["name"], event["name"]);
      seconds[processes[event["pid"]]][event["name"]] +=
          (event["ts"].get<double>() - stack.back()["ts"].get<double>()) / 1e6;
      stack.pop_back();
    }
    for (const auto& [pid, stack] : open) EXPECT_THAT(stack, IsEmpty());
    return seconds;
  };
  auto all = slices("");
  EXPECT_GT(all["rank 0"]["nap"], 0.2);
  EXPECT_GT(all["rank 1"]["phase_a"], 0.15);
  EXPECT_EQ(all["rank 1"]["nap"], 0);
  auto running = slices("--ranks 0 --metric cpu");
  EXPECT_EQ(running.size(), 1);
  EXPECT_EQ(running["rank 0"]["nap"], 0);
}

}  // namespace jobwake::test
