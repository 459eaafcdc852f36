// Reading causes in texts: tracebacks, rules and scripts.

#include "lib/causes/cause_reader.hpp"
#include "lib/causes/error_lines.hpp"
#include "lib/causes/python_traceback.hpp"
#include "lib/causes/script_lines.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

CauseRules rules_in(const std::string& toml) {
  CauseRules rules;
  add_cause_rules(toml, "site.toml", rules);
  return rules;
}

CauseRules shipped_rules() {
  CauseRules rules;
  for (const std::string& name : list_directory(SOURCE_DIR "/share/causes"))
    add_cause_rules(read_text(SOURCE_DIR "/share/causes/" + name), name, rules);
  return rules;
}

Failure exit_after(const std::string& errors) {
  return {.kind = Failure::Kind::exit, .code = 1, .returned_from_main = true, .words = {.errors = errors}};
}

std::string traceback(const std::string& function, const std::string& last_line) {
  return "Traceback (most recent call last):\n  File \"a.py\", line 9, in <module>\n    f()\n  File "
         "\"b.py\", line 4, in " +
         function + "\n    g()\n    ^^^\n" + last_line + "\n";
}

}  // namespace

TEST(Traceback, GivesTheLastExceptionWithThoseThatLedToIt) {
  const std::string link = "\nDuring handling of the above exception, another exception occurred:\n\n";
  const Cause cause =
      last_exception_in(traceback("old", "OSError: unrelated") + traceback("read", "KeyError: 'a'") + link +
                        traceback("load", "my.Error: no settings"))
          .value()
          .cause;
  EXPECT_EQ(cause.message, "my.Error: no settings");
  ASSERT_EQ(cause.traceback.size(), 2);
  EXPECT_EQ(cause.traceback[0].function, "load");
  EXPECT_EQ(cause.traceback[0].line, 4);
  ASSERT_EQ(cause.chain.size(), 1);
  EXPECT_EQ(cause.chain[0].message, "KeyError: 'a'");
}

TEST(Traceback, PassesOverOneThatPythonIgnores) {
  const std::string text = traceback("load", "KeyError: 'a'") + "Exception ignored in: <function f>\n" +
                           traceback("__del__", "TypeError: b");
  EXPECT_EQ(last_exception_in(text).value().cause.message, "KeyError: 'a'");
}

TEST(Traceback, ThatWasOnlyLoggedIsNotTheCauseOfALaterExit) {
  Failure failure = exit_after("");
  failure.code = 3;
  failure.words.earlier_errors = traceback("load", "KeyError: 'a'");
  EXPECT_FALSE(CauseReader(shipped_rules()).read(failure));
}

TEST(ErrorLines, AreNotASolversTalkOfItsErrors) {
  for (const char* line : {"error: no input", "FATAL: bad grid", "cannot open a", "Usage: solve FILE"})
    EXPECT_TRUE(looks_like_error(line)) << line;
  for (const char* line : {"L2 error = 0.003", "0 errors, 0 failures", "Warning: cannot pin", "step 100"})
    EXPECT_FALSE(looks_like_error(line)) << line;
}

TEST(CauseRules, ThatAreShippedAreSound) { EXPECT_THAT(shipped_rules().errors, IsEmpty()); }

// No GPU gives these messages here, so they are as CUDA's and PyTorch's documentation have them.
TEST(CauseRules, KnowMockMessagesOfGpus) {
  CauseReader reader(shipped_rules());
  const std::pair<const char*, const char*> cases[] = {
      {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "gpu_out_of_memory"},
      {"RuntimeError: CUDA error: device-side assert triggered", "gpu_fault"},
      {"RuntimeError: CUDA error: no kernel image is available for execution on the device", "wrong_gpu"}};
  for (const auto& [line, kind] : cases)
    EXPECT_EQ(reader.read(exit_after(traceback("step", line))).value().kind, kind);
}

TEST(CauseRules, ThatAreBadAreNamedWithTheirLineAndCostNoOther) {
  const CauseRules rules = rules_in(
      "[[rule]]\nkind = 'a'\npatern = 'x'\n[[rule]]\nkind = 'b'\npattern = 'x'\n"
      "[[rule]]\nkind = 'c'\npattern = 'x'\nnext_step = '{none}'\n");
  EXPECT_EQ(rules.sound.size(), 1);
  EXPECT_THAT(rules.errors, ElementsAre(StartsWith("site.toml:3: 'patern'"),
                                        StartsWith("site.toml:7: the pattern has no group")));
}

TEST(CauseRules, ThatWouldNeverEndArePassedOverAndNamed) {
  CauseReader reader(rules_in(
      "[[rule]]\nkind = 'slow'\npattern = '(a|aa)+\\d'\n[[rule]]\nkind = 'quick'\npattern = 'aaa'\n"));
  EXPECT_EQ(reader.read(exit_after(std::string(5000, 'a'))).value().kind, "quick");
  EXPECT_THAT(reader.problems(), ElementsAre(StartsWith("site.toml:1: the pattern takes too long")));
}

TEST(ScriptLines, TellWhatTheScriptDoesAboutAFailure) {
  const std::pair<const char*, Expectation> cases[] = {
      {"./a\necho $?", Expectation::none},     {"./a | tee log", Expectation::none},
      {"./a && ./b", Expectation::none},       {"if ./a; then ./b; fi", Expectation::handled},
      {"./a || ./b", Expectation::handled},    {"./a\nstatus=$?", Expectation::handled},
      {"./a || true", Expectation::ignored},   {"if ./b; then ./a; fi", Expectation::none},
      {"./a '||' b # || c", Expectation::none}};
  for (const auto& [script, expectation] : cases)
    EXPECT_EQ(line_that_started(script, "a", {}, {}).expectation, expectation) << script;
}

TEST(ScriptLines, AreNamedOnlyIfOneFits) {
  const std::string script = "cat <<END\n./a 1\nEND\n./a 1\n./a \\\n 2\n";
  EXPECT_EQ(line_that_started(script, "a", {"./a", "1"}, {}).line, 4);
  EXPECT_EQ(line_that_started(script, "a", {"./a", "2"}, {}).line, 5);
  EXPECT_EQ(line_that_started(script, "a", {"./a", "3"}, {}).line, 0);
}

}  // namespace jobwake::test
