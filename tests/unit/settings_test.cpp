// The TOML settings and the argument of --profile-calls.

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "lib/recording/wire.hpp"
#include "spank_plugin/launch/perf_events.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Settings, TheExampleShowsTheDefaults) {
  EXPECT_EQ(wire::encode(load_settings(SOURCE_DIR "/config/jobwake.example.toml")), wire::encode(Settings()));
}

TEST(Settings, ReadTheSameAsEditorsSaveThem) {
  for (const char* text : {"[store]\npath = \"/s\"\n[sampling]\nhz = 50\n",
                           "\xef\xbb\xbf[store]\r\npath='/s'\r\n\r\n[sampling]\r\n\thz=50 # half",
                           "store.path = '/s'\nsampling = { hz = 50.0 }"}) {
    const Settings settings = parse_settings(text, "f");
    EXPECT_EQ(settings.store_path, "/s") << text;
    EXPECT_EQ(settings.hz, 50) << text;
  }
}

TEST(Settings, EachMistakeIsNamedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"[store]\n\npaht = '/s'",
       "f:3: unknown key 'paht' in [store], which has checkpoint_seconds, max_binary_mib, max_cubin_mib, "
       "max_personal_mib, "
       "path, spool"},
      {"[gpu]\nnvml = 'lib/nvml.so'", "f:2: 'nvml' in [gpu] must be a library's file name or absolute path"},
      {"\n[storage]", "f:2: unknown key 'storage'"},
      {"path = '/s'", "f:1: unknown key 'path'"},
      {"[store]\npath = 'relative'", "f:2: 'path' in [store] must be an absolute path"},
      {"[sampling]\nhz = 0", "f:2: 'hz' in [sampling] must be a whole number from 1 to 2000"},
      {"[sampling]\nhz = 1.5", "f:2: 'hz'"},
      {"[sampling]\nhz = true", "f:2: 'hz'"},
      {"[sampling]\nhz = '50'", "without quotes"},
      {"[sampling]\nsource = 'magic'", "f:2: 'source' in [sampling] must be auto"},
      {"[store]\npath = /s", "f:2: "},
      {"[store]\npath = '/a'\npath = '/b'", "f:3: "},
  };
  for (const auto& each : cases)
    EXPECT_THAT(failure_of([&] { parse_settings(each.first, "f"); }), HasSubstr(each.second));
  EXPECT_THAT(failure_of([] { parse_settings("a = " + std::string(100000, '['), "f"); }),
              StartsWith("f:1: "));
}

TEST(Options, AdjustTheSettings) {
  for (const char* bare : {"", "(null)"}) EXPECT_EQ(parse_options(bare).applied_to({}).hz, Settings().hz);
  const Settings settings = parse_options(" hz = 50, source=perf,").applied_to({});
  EXPECT_EQ(settings.hz, 50);
  EXPECT_EQ(settings.source, Source::perf);
  EXPECT_TRUE(parse_options("off").off);
  const Options hold = parse_options("hold-ranks=0-2,7,hold=start,hold-timeout=9");
  EXPECT_THAT(hold.hold_ranks, ElementsAre(0, 1, 2, 7));
  EXPECT_EQ(hold.hold_timeout_seconds, 9);
}

TEST(Options, EachMistakeIsNamed) {
  for (const char* text : {"hz", "hz=", "hz=-1", "hz=2001", "hz=1e3", "source=magic", "off=no", "inject=no",
                           "gpu=1", "hold", "hold-ranks=a", "hold-timeout=0"}) {
    EXPECT_THAT(failure_of([&] { parse_options(text); }),
                StartsWith(std::string("bad option '") + text + "': "));
  }
  EXPECT_THAT(failure_of([] { parse_options("hz=5,fast"); }), StartsWith("unknown option 'fast'"));
  EXPECT_THAT(failure_of([] { parse_options("hold=start,inject=off"); }), HasSubstr("need the rank library"));
  EXPECT_THAT(failure_of([] { parse_options("gpu,inject=off"); }), HasSubstr("need the rank library"));
  EXPECT_THAT(failure_of([] { parse_options("hold-ranks=1"); }), HasSubstr("needs hold=start"));
}

TEST(EventPlan, CoversTheStepsCpusWithinTheCap) {
  const std::vector<Task> tasks{{0, 10, {0, 1}}, {1, 11, {4}}};
  EXPECT_THAT(plan_event_cpus(tasks, 6), ElementsAre(ElementsAre(0, 1, 4), ElementsAre(0, 1, 4)));
  EXPECT_THAT(plan_event_cpus(tasks, 5), ElementsAre(ElementsAre(0, 1), ElementsAre(4)));
  EXPECT_THAT(failure_of([&] { plan_event_cpus(tasks, 2); }), HasSubstr("max_events"));
}

}  // namespace jobwake::test
