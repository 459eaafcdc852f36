// What the command does for a person at a terminal.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Terminal : public Sandbox {
 protected:
  std::string at_terminal(const std::string& command, int columns = 80) const {
    const std::string session = fmt::format("stty cols {} -onlcr; {}", columns, command);
    return run("env -u NO_COLOR -u COLUMNS TERM=xterm script -qec " + shell_word(session) +
               " /dev/null </dev/null")
        .out;
  }

  static size_t widest_line(const std::string& text) {
    size_t widest = 0;
    for (size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos; at = end + 1)
      widest = std::max(widest, end - at);
    return widest;
  }
};

TEST_F(Terminal, GetsTextThatFitsAndColourOnlyIfWanted) {
  output("jobwake run -- " + program("markup"));
  const std::string piped = output("jobwake report last");
  ASSERT_GT(widest_line(piped), 90);
  EXPECT_THAT(piped, Not(HasSubstr("\033")));
  for (const char* command : {"report last", "list", "diagnose last", "diff last last"}) {
    for (const int columns : {40, 72}) {
      const std::string text = at_terminal(std::string("NO_COLOR=1 jobwake ") + command, columns);
      EXPECT_LE(widest_line(text), columns) << text;
      EXPECT_THAT(text, testing::AllOf(HasSubstr("run-"), Not(HasSubstr("\033"))));
    }
  }
  EXPECT_THAT(at_terminal("jobwake report last"), StartsWith("\033[1mJob run-"));
  EXPECT_THAT(at_terminal("jobwake report last --format json"), StartsWith("{"));
  EXPECT_THAT(at_terminal("jobwake export last --format pprof"), HasSubstr("give -o FILE"));
  at_terminal("jobwake report last -o file", 40);
  EXPECT_EQ(read_text(work() / "file"), piped);
}

TEST_F(Terminal, IsToldOfJobsNearAMistypedOne) {
  output("jobwake run -- true");
  for (const char* job : {"41217", "41300", "98765"})
    output(fmt::format("{} ../store/*/*/run-*/*.jwk ../store {} 1 1",
                       shell_word(built("bench/synthesize_job").native()), job));
  for (const char* typed : {"42117", "4127", "412177", "41218"})
    EXPECT_THAT(run(std::string("jobwake report ") + typed).err, HasSubstr("did you mean 41217?")) << typed;
  EXPECT_THAT(run("jobwake report 555555555").err, Not(HasSubstr("did you mean")));
}

TEST_F(Terminal, ShowsTheProgressOfLongWork) {
  output("jobwake run -- true");
  output(shell_word(built("bench/synthesize_job").native()) + " ../store/*/*/run-*/*.jwk ../store 7 12 1");
  // As on a slow file system.
  const std::string slow =
      "strace -o /dev/null $(printf -- '-P %s ' $(realpath ../store/*/*/7/*)) -e trace=openat -e "
      "inject=openat:delay_enter=120000 jobwake report 7 -o file";
  EXPECT_THAT(at_terminal(slow), testing::ContainsRegex("\rjobwake: read [0-9]+ of 12 recordings\r\033.K$"));
}

TEST_F(Terminal, HasExamplesInEachHelp) {
  EXPECT_THAT(output("jobwake --help"), HasSubstr("Exit codes: 0"));
  for (const std::string command : {"run", "list", "report", "diagnose", "diff", "export", "cubins",
                                    "summary", "attach", "release", "recover"})
    EXPECT_THAT(output("jobwake " + command + " --help"), HasSubstr("Examples:\n  jobwake " + command + " "));
}

}  // namespace jobwake::test
