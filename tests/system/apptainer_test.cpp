// Jobs in real Apptainer, as an ordinary user and from a directory.

#include "tests/support/mishap.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Apptainer : public Unstarted<Mishap> {
 protected:
  void SetUp() override {
    if (!fs::exists(BUILD_DIR "/apptainer"))
      GTEST_SKIP() << "./dev test fetches Apptainer only where micromamba is installed";
    // The user may be unable to reach the build directory.
    output(fmt::format(
        "(cd {} && cp -a --parents bin/{{apptainer,*squash*,fuse-overlayfs}} etc/apptainer libexec/apptainer "
        "lib/*.so* ~/../prefix) && mkdir -p ../prefix/var/apptainer/mnt/session "
        "image/{{app,bin,dev,etc,proc,sys,tmp,var/tmp,.singularity.d/libs}} && touch "
        "image/etc/{{passwd,group}}",
        shell_word(BUILD_DIR "/apptainer")));
    add_file("/bin/sh", "bin/sh");
    start_cluster();
  }

  /// With the libraries that it needs.
  void add_file(const std::string& file, const std::string& inside) const {
    output(
        fmt::format("cp -L {0} image/{1} && ldd {0} | grep -o '/[^ ]*' | xargs -I@ cp -L --parents @ image",
                    file, inside));
  }

  void add_program(const std::string& name) const { add_file(built("programs/" + name), "app/" + name); }

  static std::string contained(const std::string& options, const std::string& image = "image") {
    return fmt::format("apptainer --quiet exec --home $PWD {} {} ", options, image);
  }

  static std::string profiled() { return as_user() + "srun --profile-calls "; }
};

class ApptainerWith : public Apptainer, public testing::WithParamInterface<std::string> {
 protected:
  static std::string option() { return GetParam() == "defaults" ? "" : "--" + GetParam(); }
  static std::string in_job() { return profiled() + contained(option()); }
};
INSTANTIATE_TEST_SUITE_P(Its, ApptainerWith, testing::Values("defaults", "cleanenv", "containall"),
                         [](const auto& each) { return each.param; });

TEST_P(ApptainerWith, HasTheProfileAndTheCrashLineAfterTheImageIsGone) {
  add_program("split");
  add_program("crashes");
  const Outcome work = run(in_job() + "/app/split 1 1");
  const Outcome crash = run(in_job() + "sh -c '/app/crashes segv'");
  output("rm -r image");

  EXPECT_EQ(work.status, 0);
  EXPECT_THAT(other_lines(work.err), IsEmpty());
  EXPECT_GT(folded("1").seconds("main;phase_a;burn"), 0.4);
  EXPECT_GT(folded("1").seconds("main;nap"), 0.8);
  EXPECT_THAT(output("jobwake report 1"), testing::ContainsRegex("burn \\(split.c:[0-9]+\\)"));
  EXPECT_EQ(notes("1"), "[]");
  EXPECT_NEAR(report("1")["time"]["other_blocking"]["seconds"], 1, 0.25);
  EXPECT_THAT(report("1")["findings"].dump(), Not(HasSubstr("unused_cpus")));
  EXPECT_THAT(output("jobwake nightly --since yesterday --until @$(($(date +%s) + 1))"),
              Not(HasSubstr("apptainer")));

  EXPECT_EQ(crash.status, 128 + SIGSEGV);
  EXPECT_THAT(crash.err, Not(HasSubstr("LD_PRELOAD")));
  EXPECT_THAT(diagnosis("2").headline(),
              testing::ContainsRegex("SIGSEGV at address 0x8 in segv \\(crashes.cpp:[0-9]+\\)"));
}

TEST_P(ApptainerWith, HasTheSameCauseAsOutside) {
  write_text(work() / "train.py", "def load(settings):\n    return settings['rate']\nload({})\n");
  const std::string python = "/usr/bin/python3 $PWD/train.py";
  run(profiled() + python);
  run(profiled() + contained(option() + " --bind /usr,/lib") + python);
  EXPECT_THAT(diagnosis("2").headline(), HasSubstr("raised KeyError: 'rate', in load (train.py:2)"));
  EXPECT_EQ(diagnosis("2")["cause"], diagnosis("1")["cause"]);

  add_program("locks");
  Started job(in_context(in_job() + "/app/locks opposite"));
  await_start(job);
  EXPECT_THAT(await_hang("3").headline(), HasSubstr("waits for the mutex log_lock, which thread"));
  output("scancel 3");
}

TEST_F(Apptainer, KeepsTheUsersOwnVariablesAndThoseOfTheImage) {
  add_program("libown_preload.so");
  const std::string show = "sh -c 'echo \"$LD_PRELOAD\"; echo /.singularity.d/libs/*'";
  const std::string ours = "/.singularity.d/libs/libjobwake_rank.so";
  EXPECT_THAT(
      lines_of(output("APPTAINER_CONTAINLIBS=$PWD/" + program("liba.so") +
                      " APPTAINERENV_LD_PRELOAD=/app/libown_preload.so " + profiled() +
                      contained("--cleanenv") + show)),
      testing::IsSupersetOf({"/app/libown_preload.so:" + ours, "/.singularity.d/libs/liba.so " + ours}));
  write_text(work() / "image/environment", "export LD_PRELOAD=/app/libown_preload.so");
  EXPECT_THAT(lines_of(output(profiled() + contained("") + show)),
              Contains("/app/libown_preload.so:" + ours));
}

TEST_F(Apptainer, IsSilentAndSampledWhereTheLibraryCannotFollow) {
  add_program("split");
  for (const std::string& start : {contained("--no-eval"), contained("--env LD_PRELOAD="),
                                   "env APPTAINER_NO_EVAL=1 " + contained("--containall")}) {
    const Outcome outcome = run(profiled() + start + "/app/split 1 0");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(other_lines(outcome.err), IsEmpty()) << start;
    EXPECT_GT(folded().seconds("main;phase_a;burn"), 0.4) << start;
  }
}

/// As Apptainer runs an image file for a user, but without its start, which would give the collector time.
TEST_F(Apptainer, ACrashHasItsLineThoughTheImagesServerEndsWithIt) {
  ONLY_AS_ROOT();
  output("head -c 30M /dev/zero >padding; mkdir mounted; objcopy --add-section .padding=padding " +
         shell_word(built("programs/crashes").native()) +
         " image/app/crashes; mksquashfs image/app app.sqfs -quiet; rm -r image");
  write_text(work() / "job.sh",
             "squashfuse_ll -f app.sqfs mounted & server=$!\n"
             "until [ -e mounted/crashes ]; do kill -0 $server || exit 77; sleep 0.1; done\n"
             "mounted/crashes segv; status=$?\n"
             "kill -KILL $server; exit $status\n");
  const Outcome crash = run("jobwake run -- unshare --mount sh job.sh");
  if (crash.status == 77) GTEST_SKIP() << "cannot mount a FUSE file system";
  EXPECT_THAT(diagnosis().headline(), testing::ContainsRegex("SIGSEGV .*in segv \\(crashes.cpp:[0-9]+\\)"))
      << crash.err;
}

TEST_F(Apptainer, FromAnImageFile) {
  if (!as_a_site()) GTEST_SKIP() << "needs the guest of ./dev test-site";
  add_program("split");
  add_program("crashes");
  output("apptainer --quiet build image.sif image && rm -r image");
  const Outcome work = run(profiled() + contained("", "image.sif") + "/app/split 2 0");
  const Outcome crash = run(profiled() + contained("--containall", "image.sif") + "/app/crashes segv");
  output("rm image.sif");
  EXPECT_THAT(other_lines(work.err), IsEmpty());
  EXPECT_THAT(output("jobwake report 1"), testing::ContainsRegex("burn +split.c:[0-9]+"));
  EXPECT_THAT(diagnosis("2").headline(), testing::ContainsRegex("SIGSEGV .*in segv \\(crashes.cpp:[0-9]+\\)"))
      << crash.err;
}

}  // namespace jobwake::test
