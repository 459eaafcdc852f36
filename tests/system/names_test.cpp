// Functions get their right names and lines, or none.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using Naming = EachSource;
WITH_EACH_SOURCE(Naming);

constexpr const char* relax = "physics::Solver<double>::relax(double)";

TEST_P(Naming, DemanglesAndShowsInlinedFramesWithLines) {
  output(jobwake_run() + program("names"));
  const Json all = report();
  const Json hottest = all["functions"][0];
  EXPECT_EQ(hottest["function"], "physics::inner_loop()");
  EXPECT_EQ(hottest["inlined"], true);
  EXPECT_EQ(hottest["file"], SOURCE_DIR "/tests/programs/names.cpp");
  EXPECT_EQ(hottest["line"], line_of("names.cpp", "// hot line"));
  EXPECT_EQ(hottest["module"], (work() / "names").native());

  const Json inlined = entry_of(all["call_tree"], "physics::inner_loop()");
  EXPECT_EQ(inlined["call_site"]["line"], line_of("names.cpp", "// inlined here"));
  const Json caller = all["call_tree"][inlined["parent"].get<size_t>()];
  EXPECT_EQ(caller["function"], relax);
  EXPECT_EQ(caller["call_site"]["line"], line_of("names.cpp", "// called here"));
  EXPECT_THAT(output("jobwake report last"), HasSubstr("physics::inner_loop (inlined)"));
}

TEST_P(Naming, ReadsIntelsFortranNamesAndLeavesShortCNamesAlone) {
  output("objcopy --redefine-sym phase_a=ocean_mp_step_ --redefine-sym phase_b=a " + program("split") +
         " && strip -g split && " + jobwake_run() + "./split 0.4 0");
  const Folded cpu = folded("last --metric cpu");
  EXPECT_GT(cpu.seconds("main;ocean::step"), 0) << cpu.text();
  EXPECT_GT(cpu.seconds("main;a"), 0) << cpu.text();
}

TEST_P(Naming, GivesAStrippedFunctionItsOffsetAndNotItsNeighboursName) {
  const std::string start =
      lines_of(output("nm " + program("names") + " | sed -n 's/^0*\\(.*\\) t local_function.*/\\1/p'")).at(0);
  output("strip names && " + jobwake_run() + "./names");
  const Folded cpu = folded("last --metric cpu");
  EXPECT_NEAR(cpu.seconds("main;names+0x" + start), 0.3, 0.03) << cpu.text();
  EXPECT_EQ(cpu.seconds("exported_neighbour"), 0);
}

TEST_P(Naming, KeepsNamesButTakesNoLinesFromAnotherFile) {
  write_settings("max_binary_mib = 0");
  output(jobwake_run() + program("names") + " && rm names && cp " + program("split") + " names");
  const Json all = report();
  EXPECT_EQ(all["functions"][0]["function"], relax);
  EXPECT_EQ(all["functions"][0]["file"], nullptr);
  EXPECT_THAT(all["coverage"]["notes"].dump(), HasSubstr("names has changed since the job ran"));
}

TEST_P(Naming, KeepsAUsersTextFromSteeringTheTerminal) {
  const Outcome outcome = run("name=$'a;b \\e[31m\\n\\xff'; cp " + program("names") +
                              " \"$name\"; strip \"$name\"; jobwake run -- \"./$name\"");
  EXPECT_EQ(lines_of(outcome.err).size(), 3);
  for (const std::string& text :
       {outcome.err, output("jobwake report last"), output("jobwake list"), folded().text()}) {
    EXPECT_THAT(text, HasSubstr("\\x1b[31m\\x0a"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(folded().text(), HasSubstr("main;a:b "));
  EXPECT_EQ(report()["job"]["name"], "a;b \x1b[31m\n\xef\xbf\xbd");
}

}  // namespace jobwake::test
