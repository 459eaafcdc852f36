// Code that is compiled at run time.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using Compiled = Sandbox;

TEST_F(Compiled, ByNumbaHasItsNamesUnderItsCallers) {
  ONLY_IN_FULL_TESTS();
  const fs::path python = built("../numba/bin/python3");
  if (!fs::exists(python)) GTEST_SKIP() << "needs numba, which ./dev test --full installs";
  run(fmt::format("jobwake run -- {} {}", python.native(), program_source("numba_pairs.py").native()));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_GT(cpu.seconds("pairs [entry];pairs"), 0.5) << cpu.text();
  EXPECT_THAT(cpu.text(), testing::ContainsRegex("_start;[^\n]*<module>;main;[^\n]*;pairs [0-9]"));
  EXPECT_LT(cpu.seconds("[unknown]"), 0.1);
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("SIGSEGV.* in poke"));
}

TEST_F(Compiled, ByJuliaHasItsNamesUnderItsCallers) {
  ONLY_IN_FULL_TESTS();
  const fs::path julia = built("../julia/bin/julia");
  if (!fs::exists(julia)) GTEST_SKIP() << "needs Julia, which ./dev test --full installs";
  run(fmt::format("jobwake run -- {} {}", julia.native(), program_source("stencil.jl").native()));
  const Folded cpu = folded("last --metric cpu");
  EXPECT_GT(cpu.seconds("solve;stencil!"), 0.5) << cpu.text();
  EXPECT_LT(cpu.seconds("[unknown]"), 0.1);
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("SIGSEGV.* in poke"));
}

}  // namespace jobwake::test
