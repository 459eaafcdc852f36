// No output shows a secret, a character that steers its reader, or a name without end.

#include <regex>

#include "lib/sys/text.hpp"
#include "tests/support/doubling_symbol.hpp"
#include "tests/support/stocked_store.hpp"

namespace jobwake::test {

class ShownText : public StockedStore {
 protected:
  /// Of job 1, by the command that gave each.
  std::map<std::string, std::string> all_outputs() const {
    const std::map<std::string, std::vector<std::string>> formats{
        {"list", {"text", "json"}},
        {"report 1", {"text", "json", "html"}},
        {"diagnose 1", {"text", "json", "dot"}},
        {"export 1", {"folded", "csv", "trace"}},
        {"diff 1 1", {"text", "json"}},
        {"nightly --date 2026-03-10", {"text", "json", "html", "csv", "prometheus"}}};
    std::map<std::string, std::string> outputs;
    for (const auto& [command, of_command] : formats) {
      for (const std::string& format : of_command) {
        const std::string whole = fmt::format("{} --format {}", command, format);
        outputs[whole] = output(fmt::format("timeout 60 env PATH=../prefix/bin jobwake {} 2>&1", whole));
      }
    }
    return outputs;
  }

  static void rename_functions(Recording& recording, const std::string& name) {
    for (Symbol& symbol : recording.symbols) {
      if (symbol.name == "phase_a") symbol.name = name;
    }
  }
};

TEST_F(ShownText, HasNoSecretOfAnOlderRecording) {
  add({}, [](Recording& recording) {
    recording.step->job_name = "fit --token=swordfish";
    recording.step->command = {"fit",          "--api-key", "swordfish", "db://bob:swordfish@h",
                               "--max-tokens", "4096"};
    recording.exits[0].wait_status = 1 << 8;
  });
  for (const auto& [command, text] : all_outputs())
    EXPECT_FALSE(contains_any(text, {"swordfish"})) << command;
  EXPECT_EQ(report("1")["job"]["steps"][0]["command"],
            Json({"fit", "--api-key", "***", "db://bob:***@h", "--max-tokens", "4096"}));
}

TEST_F(ShownText, IsMaskedBeforeItIsRecordedOrCut) {
  // The last word's password starts before the limit of 4096 bytes, and its "@" comes after.
  output(
      "LOADEDMODULES=TOKEN=swordfish jobwake run -- /bin/sh -c 'cd /; HF_TOKEN=swordfish true' --password "
      "swordfish " +
      std::string(4020, 'x') + " db://bob:swordfish" + std::string(100, 'y') + "@h");
  const Step step = *only_recording().step;
  EXPECT_THAT(join(step.command, " "), StartsWith("/bin/sh -c cd /; HF_TOKEN=*** true --password *** x"));
  EXPECT_THAT(step.command.back(), StartsWith("db://bob:***"));
  EXPECT_THAT(step.environment, Contains("LOADEDMODULES=TOKEN=***"));
}

TEST_F(ShownText, HasNoSecretOfTheSource) {
  write_text(work() / "hot.c",
             "volatile long sum;\nint main(void) {\n  const char* API_KEY = \"swordfish\";\n"
             "  for (long key = 0; key < 200000000; key++) sum += *API_KEY;\n}\n");
  const std::string page =
      output("gcc -g hot.c -o hot && jobwake run -- ./hot && jobwake report last --format html");
  EXPECT_TRUE(contains_any(page, {R"(API_KEY = \"***\")"}));
  EXPECT_TRUE(contains_any(page, {"for (long key = 0;"}));
  EXPECT_FALSE(contains_any(page, {"swordfish"}));
}

TEST_F(ShownText, HasNoMalformedOrReorderingCharacter) {
  const std::string name = "größe\xff\u202egnp\u202c";
  add({}, [&](Recording& recording) {
    Step& step = *recording.step;
    step.job_name = step.partition = step.account = step.command[0] = recording.processes[0].program = name;
    rename_functions(recording, name);
    for (Thread& thread : recording.threads) thread.name = name;
    for (Module& module : recording.modules) module.path += name;
    recording.problems.push_back({name});
    recording.exits[0].wait_status = 1 << 8;
  });
  std::map<std::string, std::string> outputs = all_outputs();
  for (const auto& [command, text] : outputs)
    EXPECT_FALSE(contains_any(text, {"\xff", "\xe2\x80\xae"})) << command;
  EXPECT_THAT(outputs["list --format text"], HasSubstr(R"(größe\xff\u202egnp)"));
  // A page's script would turn a JSON escape back into the character.
  EXPECT_FALSE(std::regex_search(outputs["report 1 --format html"], std::regex(R"([^\\]\\u202e)")));
}

TEST_F(ShownText, HasNoNameWithoutEnd) {
  for (const std::string& symbol : {"_Z4workI" + doubling_type(20) + "Evv", std::string(2'000'000, 'f')}) {
    output("rm -rf ../store/*/2*");
    add({}, [&](Recording& recording) {
      rename_functions(recording, symbol);
      recording.step->job_name = recording.processes[0].program = symbol;
    });
    for (const auto& [command, text] : all_outputs()) EXPECT_LT(text.size(), 300'000) << command;
  }
}

}  // namespace jobwake::test
