// Programs in a mount namespace with a root of their own.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/unnoticed.hpp"

namespace jobwake::test {

class Container : public Unnoticed {
 protected:
  void SetUp() override {
    if (run(unshare() + "true").status != 0) GTEST_SKIP() << "mount namespaces are not allowed here";
    output("mkdir -p image/{proc,old,app} image" + prefix().native());
  }

  static std::string unshare() { return ::geteuid() == 0 ? "unshare -m " : "unshare -rm "; }
  static std::string source() { return shell_word(SOURCE_DIR "/tests/programs/hazards.c"); }

  /// The program's path inside names no file outside.
  void add_program(const std::string& file) const {
    output(fmt::format(
        "cp {0} image/app/solver && ldd {0} | grep -o '/[^ ]*' | xargs -I@ cp -L --parents @ image", file));
  }

  std::string contained(bool with_our_files) const {
    const std::string share =
        with_our_files ? fmt::format("mount --bind {0} image{0} && ", prefix().native()) : "";
    return unshare() + "sh -c 'mount --bind image image && mount --rbind /proc image/proc && " + share +
           "cd image && PATH=$PATH:/usr/sbin:/sbin pivot_root . old && exec /app/solver contained'";
  }

  void expect_names_from_inside() const {
    expect_sampled_or_reported("thread_body;burn", 0.3, true);
    expect_sampled_or_reported("contained;burn", 0.3, true);
    expect_sampled_or_reported("afterwards;burn", 0.4, true);
    EXPECT_EQ(entry_of(report()["functions"], "afterwards")["module"], "/app/solver");
  }
};
WITH_EACH_SOURCE(Container);

TEST_P(Container, WithoutOurFilesIsSilentAndSampledFromOutside) {
  add_program(program("hazards"));
  const Outcome outcome = run(jobwake_run() + contained(false));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "survived\n");
  EXPECT_THAT(other_lines(outcome.err), IsEmpty());
  expect_sampled_or_reported("afterwards;burn", 0.4, false);

  const std::string by_chroot =
      unshare() + "env PATH=/usr/sbin:/sbin:$PATH chroot image /app/solver contained";
  EXPECT_THAT(other_lines(run(jobwake_run() + by_chroot).err), IsEmpty());
}

TEST_P(Container, ThatAStaticProgramStartsIsSilentToo) {
  add_program(program("hazards"));
  const std::string launcher = program("launcher_static");
  const std::string command = " --root=image /app/solver contained";
  const std::vector<std::string> ways{launcher + command, "env PATH=/none:$PWD launcher_static" + command,
                                      "sh -c '" + launcher + command + "; exit $?'"};
  for (const std::string& way : ways) {
    const Outcome outcome = run(unshare() + jobwake_run() + way);
    EXPECT_EQ(outcome.out, "survived\n") << way;
    EXPECT_THAT(other_lines(outcome.err), IsEmpty()) << way;
  }
  expect_sampled_or_reported("afterwards;burn", 0.4, false);
}

using StaticLauncher = Unnoticed;
WITH_EACH_SOURCE(StaticLauncher);

TEST_P(StaticLauncher, PassesTheLibraryOnUnlessItIsAContainerRuntime) {
  output("cp " + program("launcher_static") + " proot");
  const std::string look = " grep -qs libjobwake_rank /proc/self/maps";
  EXPECT_EQ(run(jobwake_run() + "./launcher_static" + look + " / .").status, 0);
  EXPECT_EQ(run(jobwake_run() + "env ./launcher_static" + look).status, 0);
  EXPECT_EQ(run(jobwake_run() + "./proot" + look).status, 1);

  // Python starts its children with vfork, and the first must not spoil the variables of the second.
  write_text(work() / "twice.py", R"(import subprocess, sys
print(subprocess.call(["./proot", *sys.argv[1:]]), subprocess.call(sys.argv[1:]))
)");
  EXPECT_EQ(output(jobwake_run() + "python3 twice.py" + look), "1 0\n");
}

TEST_P(Container, WithMusl) {
  if (run("command -v musl-gcc").status != 0) GTEST_SKIP() << "musl-gcc is not installed";
  output("musl-gcc -O2 -o image/app/solver " + source() +
         " && cp -L --parents /lib/ld-musl-x86_64.so.1 image");
  EXPECT_EQ(run_both_ways(contained(true)).out, "survived\n");
  expect_names_from_inside();
}

TEST_P(Container, WithGlibc217) {
  const std::string sysroot = BUILD_DIR "/glibc-2.17/x86_64-conda-linux-gnu/sysroot";
  if (!fs::exists(sysroot))
    GTEST_SKIP() << "./dev test fetches that glibc only where micromamba is installed";
  output(
      fmt::format("s={}; gcc -O2 --sysroot=$s -B$s/usr/lib64 -L$s/lib64 -L$s/usr/lib64 "
                  "-Wl,-rpath-link,$s/lib64 -o image/app/solver {} -pthread -ldl && "
                  "mkdir image/lib64 && cp -L "
                  "$s/lib64/{{ld-linux-x86-64.so.2,libc.so.6,libpthread.so.0,libdl.so.2}} image/lib64",
                  shell_word(sysroot), source()));
  EXPECT_EQ(run_both_ways(contained(true)).out, "survived\n");
  expect_names_from_inside();
}

}  // namespace jobwake::test
