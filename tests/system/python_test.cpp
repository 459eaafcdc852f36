// Python functions in place of the interpreter's frames, for each version.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Python : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  static fs::path interpreter(const std::string& version) {
    return version == "debian" ? "/usr/bin/python3" : built("../python-3." + version + "/bin/python3");
  }
  void SetUp() override {
    if (!fs::exists(interpreter(GetParam())))
      GTEST_SKIP() << "needs " << interpreter(GetParam()) << ", which ./dev test installs";
  }
  static std::string profiled(const std::string& mode, const std::string& options = "--hz 499") {
    return fmt::format("jobwake run {} -- {} {} {} {}", options, interpreter(GetParam()).native(),
                       program_source("split.py").native(), mode,
                       built("programs/libpython_callee.so").native());
  }
  void expect_known_split() const {
    const Folded cpu = folded("last --metric cpu");
    SCOPED_TRACE(cpu.text());
    const double all = cpu.seconds("<module>;split");
    EXPECT_NEAR(cpu.seconds("split;heavy;burn") / all, 0.6, 0.05);
    EXPECT_NEAR(cpu.seconds("split;medium;burn") / all, 0.3, 0.05);
    EXPECT_NEAR((cpu.seconds("split;light;burn") + cpu.seconds("split;Légère.light;burn")) / all, 0.1, 0.05);
    EXPECT_GT(all, 0.9 * (cpu.total_seconds() - cpu.seconds("[unsampled CPU time]")));
    EXPECT_THAT(cpu.text(), Not(HasSubstr("_PyEval_EvalFrameDefault")));
    EXPECT_NEAR(folded().seconds("split;nap"), 0.3, 0.1);
  }
};
INSTANTIATE_TEST_SUITE_P(Of, Python, testing::Values("9", "10", "debian", "12", "13", "14", "15"),
                         parameter_name);

TEST_P(Python, HasItsSplitAndTheLineOfACrash) {
  output(profiled("split"));
  expect_known_split();
  run(profiled("crash"));
  const Diagnosed found = diagnosis();
  EXPECT_EQ(found["culprits"][0]["place"]["line"], line_of("split.py", "# crash")) << found.headline();
  EXPECT_THAT(found.headline(), HasSubstr("crash (split.py:"));
}

TEST_P(Python, HasItsSplitByTheSignalSource) {
  output(profiled("split", "--hz 499 --source signal"));
  expect_known_split();
}

TEST_P(Python, IsInterleavedWithNativeFramesInThreadsAndForks) {
  output(profiled("mixed"));
  const Folded cpu = folded("last --metric cpu");
  SCOPED_TRACE(cpu.text());
  EXPECT_THAT(cpu.text(), testing::ContainsRegex("<module>;mixed;[^ ]*call_back;[^ ]*called_back;burn"));
  for (const char* function : {"called_back;burn", "in_thread;burn", "mixed;in_child;burn"})
    EXPECT_NEAR(cpu.seconds(function), 0.3, 0.06) << function;
  EXPECT_NEAR(cpu.seconds_with({"<module>;mixed", "left_work"}), 0.3, 0.06);
}

TEST_P(Python, HasTheExactCallersFromExcerpts) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  output(profiled("changing"));
  const Folded cpu = folded("last --metric cpu");
  const double right =
      cpu.seconds_with({"changing;left", "left_work"}) + cpu.seconds_with({"changing;right", "right_work"});
  EXPECT_GT(right / (cpu.seconds("left_work") + cpu.seconds("right_work")), 0.99) << cpu.text();
}

TEST_P(Python, IsAboveCodeWithoutAFile) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  write_text(work() / "kernel.py", R"(import ctypes, mmap, time
code = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE, prot=7)
code.write(bytes.fromhex("48ffcf75fbc3"))  # 1: dec %rdi; jnz 1b; ret
kernel = ctypes.CFUNCTYPE(None, ctypes.c_long)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
def launch():
    while time.process_time() < 1: kernel(1000000)
while time.process_time() < 0.2: pass
launch()
)");
  output(fmt::format("jobwake run -- {} kernel.py", interpreter(GetParam()).native()));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_NEAR(cpu.seconds("<module>;launch;[frames omitted];[code without a file]"), 0.8, 0.08) << cpu.text();
  EXPECT_THAT(output("jobwake report last"), HasSubstr("Hottest: launch (kernel.py:6)"));
}

TEST_P(Python, InventsFewPathsWhenItsCallersChangeQuickly) {
  write_settings("[collector]\nexcerpts = false");
  output(profiled("changing"));
  const Folded cpu = folded("last --metric cpu");
  const double invented =
      cpu.seconds_with({"left", "right_work"}) + cpu.seconds_with({"right", "left_work"}) +
      cpu.seconds_with({"left_leaf", "left_work"}) + cpu.seconds_with({"right_leaf", "right_work"});
  EXPECT_LT(invented / cpu.total_seconds(), 0.01);
  EXPECT_GT(cpu.seconds("<module>;changing") / cpu.total_seconds(), 0.9);
}

TEST_P(Python, HasTheTimeOfShortBurstsWhereTheyRan) {
  const std::string everyday = fmt::format("jobwake run --hz 499 -- {} {} ", interpreter(GetParam()).native(),
                                           program_source("everyday.py").native());
  for (const std::string excerpts : {"false", "true"}) {
    write_settings("[collector]\nexcerpts = " + excerpts);
    const double truth = std::stod(output(everyday + "bursts"));
    const Folded cpu = folded("last --metric cpu");
    const double all = cpu.total_seconds() - cpu.seconds("[unsampled CPU time]");
    EXPECT_NEAR(cpu.seconds("crunch") / all, truth, 0.1) << cpu.text();
    EXPECT_LT(cpu.seconds("rest") / all, 1.03 - truth) << cpu.text();
  }

  output(everyday + "construct");
  const std::string paths = folded().text();
  EXPECT_THAT(paths, testing::ContainsRegex("construct;([^;]*;)*[A-Za-z.]*__init__;crunch"));
  EXPECT_THAT(paths, Not(testing::ContainsRegex("__init__;[A-Za-z.]*__init__")));
}

using UnknownPython = Python;
INSTANTIATE_TEST_SUITE_P(Of, UnknownPython, testing::Values("14t"), parameter_name);

TEST_P(UnknownPython, HasNativeFramesAndSaysSo) {
  output(profiled("called_back"));
  EXPECT_THAT(notes(), HasSubstr("Python 3.14t has native frames only"));
  EXPECT_THAT(folded().text(), HasSubstr("PyEval_EvalCode"));
}

}  // namespace jobwake::test
