// Python's frames in diagnoses. Those in profiles are timed, and so in tests/system.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

using Mpi4py = Mishap;

TEST_F(Mpi4py, ThatHangsHasThePythonLineOfItsStuckRank) {
  if (run("/usr/bin/python3 -c 'import mpi4py'").status != 0) GTEST_SKIP() << "needs Debian's python3-mpi4py";
  Started job(in_context(srun() + "/usr/bin/python3 " + program_source("hung.py").native()));
  const Diagnosed found = await_diagnosis(
      "1", [](const Diagnosed& each) { return each["verdict"] == "hang" && each["classes"].size() == 2; });
  found.expect_culprit(2, "hung.py", line_of("hung.py", "# stuck"));
  EXPECT_THAT(found.culprit_functions(), testing::IsSupersetOf({"load", "main", "<module>"}));
  EXPECT_EQ(found.class_of(0)["place"]["line"], line_of("hung.py", "# agree"));
}

}  // namespace jobwake::test
