// Goroutines of real Go programs, and the threads of a mock of Cforall's runtime.

#include <csignal>

#include "config/runtime_descriptor.hpp"
#include "lib/recording/framing.hpp"
#include "lib/recording/reader.hpp"
#include "lib/sys/error.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class UserThreadsOf : public Sandbox {
 protected:
  /// Starts it, and diagnoses it while it runs.
  Diagnosed live(const std::string& command) {
    job_.emplace(in_context("exec jobwake run -- " + command));
    EXPECT_TRUE(eventually([&] { return job_->out().starts_with("started"); })) << job_->err();
    std::optional<Diagnosed> found;
    EXPECT_TRUE(eventually([&] {
      const Outcome outcome = run("jobwake diagnose --format json " + name());
      if (outcome.status != 0) return false;
      const Diagnosed& each = found.emplace(outcome.out);
      const auto is_unseen = [](const Json& thread) {
        return (thread["state"] == "Active" || thread["state"] == "running") && thread["place"].is_null();
      };
      const Json& threads = each["user_threads"];
      return threads.empty() ? !each["coverage"]["notes"].empty()
                             : std::none_of(threads.begin(), threads.end(), is_unseen);
    }));
    return found.value();
  }
  std::string name() const { return fmt::format("run-{}", job_->pid()); }

  static Json thread_where(const Diagnosed& found, const Json::json_pointer& key, const Json& value) {
    for (const Json& thread : found["user_threads"]) {
      if (thread.contains(key) && thread[key] == value) return thread;
    }
    fail("no thread has {} in {}{}", value.dump(), found["user_threads"].dump(), found["coverage"].dump());
  }
  static Json named(const Diagnosed& found, const std::string& name) {
    return thread_where(found, "/name"_json_pointer, name);
  }

  std::optional<Started> job_;
};

class Goroutines : public UserThreadsOf, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    go_ = GetParam() == std::string("packaged") ? "go" : built("../go/bin/go");
    if (run(go_ + " version").status != 0) GTEST_SKIP() << "needs " << go_ << ", which ./dev test installs";
  }
  void build(const std::string& flags = "") const {
    output(fmt::format("CGO_ENABLED=0 GOCACHE={} {} build {} -o goroutines {}", built("go-cache").native(),
                       go_, flags, program_source("goroutines.go").native()));
  }
  static std::string state_at(const Diagnosed& found, const std::string& marker) {
    const Json thread =
        thread_where(found, "/place/line"_json_pointer, line_of("goroutines.go", "// " + marker));
    EXPECT_EQ(thread["place"]["function"], "main." + marker);
    EXPECT_THAT(thread["frames"].back()["function"].dump(), HasSubstr("runtime.goexit"));
    EXPECT_EQ(thread["complete"], true);
    return thread["state"];
  }

  std::string go_;
};
INSTANTIATE_TEST_SUITE_P(Of, Goroutines, testing::Values("packaged", "latest"), parameter_name);

TEST_P(Goroutines, HaveTheirReasonsAndLines) {
  build();
  const Diagnosed found = live("./goroutines 2 spin");
  EXPECT_EQ(state_at(found, "receiver"), "chan receive");
  EXPECT_EQ(state_at(found, "sender"), "chan send");
  EXPECT_THAT(state_at(found, "locker"), testing::AnyOf("semacquire", "sync.Mutex.Lock"));
  EXPECT_THAT(thread_where(found, "/place/function"_json_pointer, "main.spinner")["state"],
              testing::AnyOf("running", "runnable"));
  EXPECT_EQ(state_at(found, "main"), "sleep");
  EXPECT_EQ(named(found, "goroutine 1")["state"], "sleep");
  const std::string text = output("jobwake diagnose " + name());
  EXPECT_THAT(text, HasSubstr("sync.(*Mutex).Lock"));
  EXPECT_THAT(text, testing::ContainsRegex("goroutine [0-9]+, goroutine [0-9]+ in rank 0: chan receive\n"));
}

TEST_P(Goroutines, AreMergedByTheThousandAndOutliveSigkill) {
  build();
  job_.emplace(in_context("exec jobwake run -- ./goroutines 20000"));
  ASSERT_TRUE(eventually([&] {
    const std::vector<fs::path> files = files_under(spool());
    const std::string bytes = files.empty() || job_->out().empty() ? "" : read_text(files.front());
    if (bytes.size() < file_header_bytes) return false;
    const Recording recording = decode_recording(bytes, "spool").recording;
    return !recording.user_threads.empty() && recording.user_threads.front().groups.at(0).state == "sleep";
  }));
  output(fmt::format("kill -KILL $(pgrep -P {} -x goroutines)", job_->pid()));
  job_->wait();
  const Diagnosed found = diagnosis();
  EXPECT_EQ(thread_where(found, "/state"_json_pointer, "chan receive")["count"], 20000);
  EXPECT_LT(found["user_threads"].size(), 30);
}

TEST_P(Goroutines, WithoutDebugInformationGetAReason) {
  build("-ldflags '-s -w'");
  EXPECT_THAT(live("./goroutines 1")["coverage"]["notes"].dump(),
              testing::ContainsRegex("no Go threads: [^ ]*/goroutines has no debug information"));
}

using Fibers = UserThreadsOf;

TEST_F(Fibers, ShowEveryStateOfCforall) {
  for (const char* build : {"fibers", "fibers_dwarf4"}) {
    const Diagnosed found = live(program(build));
    EXPECT_EQ(found["user_threads"].size(), 13);
    for (const std::string state : {"Halted", "Start", "Primed", "Blocked", "Ready", "Active", "Cancelled",
                                    "Halting", "preempted", "yield", "poll"}) {
      const Json thread = named(found, "is " + state);
      EXPECT_EQ(thread["state"], state);
      EXPECT_EQ(thread["frames"].back()["function"], "__cfactx_invoke_thread") << state;
      if (state == "Start") continue;
      EXPECT_EQ(thread["place"]["line"],
                line_of("fibers.c", state == "Active" ? "/* running */" : "/* parked */"))
          << state;
    }
    EXPECT_EQ(named(found, "has an odd state")["state"], "error: state has the unknown value 42");
    EXPECT_EQ(named(found, "has an odd reason")["state"], "error: preempted has the unknown value 42");
  }
}

TEST_F(Fibers, AreReadAtACrash) {
  run("jobwake run -- " + program("fibers") + " crash");
  const Diagnosed found = diagnosis();
  EXPECT_EQ(found["verdict"], "crash");
  EXPECT_EQ(named(found, "is Active")["place"]["line"], line_of("fibers.c", "/* crash */"));
  EXPECT_EQ(named(found, "is Blocked")["place"]["line"], line_of("fibers.c", "/* parked */"));
}

TEST_F(Fibers, InABrokenListAreLabelledPartial) {
  EXPECT_THAT(live(program("fibers") + " cycle")["coverage"].dump(),
              HasSubstr("Cforall threads: the list is partial, with 13 threads: a list runs in a cycle"));
  const Diagnosed found = live("./fibers corrupt");
  EXPECT_THAT(found["coverage"].dump(),
              HasSubstr("partial, with 11 threads: a list leads to 0xdead0, which cannot be read"));
  EXPECT_EQ(named(found, "is yield")["state"], "yield");
}

TEST_F(Fibers, AreOfARuntimeThatASiteAdds) {
  const fs::path runtimes = prefix() / "share/jobwake/runtimes";
  fs::remove(runtimes / "cforall.toml");
  const auto descriptor = [](const char* member) {
    return fmt::format(R"(name = "Own"
root = "current"
[[walk]]
first = "."
next = "user_link.__anonymous_object1021._X4nextPY2tE_1"
[thread]
name = "<{{self_cor.{}}}>"
pc = "context.SP"
sp = "context.SP"
[[state]]
when.ticket = 0
show = "ticket {{ticket}}"
running = true
)",
                       member);
  };
  write_text(runtimes / "own.toml", descriptor("title"));
  write_text(runtimes / "typo.toml", "name = 'Typo'\nrot = 'x'\n");
  const std::string notes = live(program("fibers"))["coverage"].dump();
  EXPECT_THAT(notes, HasSubstr("own.toml:7: the type '' has no member 'title'"));
  EXPECT_THAT(notes, HasSubstr("typo.toml:2: unknown key 'rot'"));
  EXPECT_THAT(run("jobwake doctor").out, HasSubstr("typo.toml:2"));

  write_text(runtimes / "own.toml", descriptor("name"));
  // With no os_thread, it is found by its stack.
  EXPECT_TRUE(
      eventually([&] { return named(diagnosis(name()), "<is Active>")["place"]["function"] == "crunch"; }));
}

TEST(RuntimeDescriptor, ThatIsBadIsNamedWithItsLine) {
  const std::string sound = read_text(program_source("../../share/runtimes/cforall.toml"));
  for (const auto& [good, bad, message] : std::vector<std::array<std::string, 3>>{
           {"end_bit = 63", "end_bit = 64", "bits are numbered"},
           {"circular = true", "circular = 'yes'", "true or false"},
           {"\"node.next\"", "\"node..next\"", "names of members"},
           {"{self_cor.name}", "{self_cor.name", "has no '}'"},
           {"add = 48", "ad = 48", "unknown key 'ad'"},
           {"[thread]", "[thread", "expected"},
           {"field = \"context.SP\", add = 48", "add = 48", "'field' is missing"}}) {
    const size_t at = sound.find(good);
    const auto line = 1 + std::count(sound.begin(), sound.begin() + static_cast<ptrdiff_t>(at), '\n');
    const std::string text = std::string(sound).replace(at, good.size(), bad);
    EXPECT_THAT(failure_of([&] { parse_runtime_descriptor(text, "x.toml"); }),
                testing::AllOf(StartsWith(fmt::format("x.toml:{}: ", line)), HasSubstr(message)));
  }
}

}  // namespace jobwake::test
