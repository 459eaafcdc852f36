// What an admin installs: packages, man pages, completions and the examples for a site.

#include <fmt/format.h>

#include "lib/sys/text.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Packaged : public Unstarted<> {
 protected:
  void make(const std::string& kind) const {
    output(fmt::format("{} -G {} --config {} -B .",
                       shell_word(fs::path(CMAKE_PROGRAM).replace_filename("cpack").native()), kind,
                       shell_word(BUILD_DIR "/CPackConfig.cmake")));
  }

  /// Puts it in place of the sandbox's own installation.
  void expect_profile_from(const std::string& installed) {
    output(fmt::format("mv ../prefix/etc {0}; rm -r ../prefix; mv {0} ../prefix", installed));
    start_cluster();
    output("srun -N2 --profile-calls " + program("split") + " 0.3 0");
    EXPECT_THAT(output("jobwake report last"), HasSubstr("2 of 2 ranks recorded"));
    EXPECT_THAT(output("jobwake nightly --since yesterday --format html"), HasSubstr("1 profiled job"));
  }
};

TEST_F(Packaged, AsADebProfilesAJob) {
  make("DEB");
  EXPECT_THAT(output("dpkg-deb -f jobwake_*+slurm*.deb Depends"), HasSubstr("libdw1"));
  output(
      "mkdir -p root/database/{updates,info}; touch root/database/status; "
      "PATH=$PATH:/usr/sbin:/sbin dpkg --instdir=root --admindir=root/database --log=log "
      "--force-not-root --unpack *.deb");
  expect_profile_from("root/usr");
}

TEST_F(Packaged, AsAnRpmHasTheSameFiles) {
  make("RPM");
  EXPECT_EQ(output("rpm -qlvp jobwake-*.slurm*.rpm | grep -v ^d | sed 's,.* /usr/,,; s/\\.gz$//' | sort"),
            output("cd ../prefix; find bin lib share -type f | sort"));
}

TEST_F(Packaged, FromAFreshCloneProfilesAJob) {
  ONLY_IN_FULL_TESTS();
  if (!fs::exists(SOURCE_DIR "/.git")) GTEST_SKIP() << "this is no git checkout";
  output(
      fmt::format("git -c safe.directory='*' clone -q {} clone; cd clone; cmake -S . -B build "
                  "-DBUILD_TESTING=OFF -DJOBWAKE_OPTIMIZE=-O0 && "
                  "cmake --build build -j2 && cmake --install build --prefix ~/installed && rm -rf ~/clone",
                  shell_word(SOURCE_DIR)));
  expect_profile_from("installed");
}

using Configuring = Sandbox;

TEST_F(Configuring, NamesAllThatIsMissingOrTooOld) {
  output("mkdir -p old/fmt && echo '#define FMT_VERSION 60201' >old/fmt/core.h");
  const Outcome outcome =
      run(fmt::format("PKG_CONFIG_LIBDIR=old {} -S {} -B build -DFMT_INCLUDE_DIR=$PWD/old",
                      shell_word(CMAKE_PROGRAM), shell_word(SOURCE_DIR)));
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("fmt 8 or later"), HasSubstr("libdw 0.180 or later"),
                                          HasSubstr("elfutils-devel"), Not(HasSubstr("toml++"))));
}

using Manual = Sandbox;

TEST_F(Manual, HasEveryCommandAndSettingWithoutAWarning) {
  const Outcome pages = run(
      "MANPATH=../prefix/share/man MANWIDTH=130 LC_ALL=C man --warnings jobwake jobwake.toml spank_jobwake");
  EXPECT_EQ(pages.err, "");
  for (const char* text : {"jobwake setup-store", "--max-user-size SIZE", "--format text|json|dot",
                           "baseline_days = 7", "hold-timeout=SECONDS"})
    EXPECT_THAT(pages.out, HasSubstr(text));
  EXPECT_THAT(pages.out, Not(HasSubstr("--shard")));
}

TEST_F(Manual, CompletesInBash) {
  const auto complete = [&](const std::string& words) {
    return output("source ../prefix/share/bash-completion/completions/jobwake; COMP_WORDS=(jobwake " + words +
                  "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _jobwake; echo ${COMPREPLY[*]}");
  };
  output("jobwake run -- true");
  EXPECT_EQ(complete("d"), "diagnose diff doctor\n");
  EXPECT_EQ(complete("prune --max"), "--max-size --max-user-size\n");
  EXPECT_EQ(complete("nightly --format = p"), "prometheus\n");
  EXPECT_THAT(complete("report ''"), testing::MatchesRegex("last run-[0-9]+\n"));
}

TEST_F(Manual, CompletesInZsh) {
  write_text(work() / "typing.zsh", R"(zmodload zsh/zpty; zpty typist zsh -fi
zpty -w typist 'fpath=(../prefix/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D'
zpty -w typist 'bindkey -e'
zpty -w typist $'jobwake nig\t--form\tprom\t\C-aecho \C-e EN""D'
zpty -w typist exit
zpty -r typist
)");
  EXPECT_THAT(output("TERM=dumb timeout 50 zsh -f typing.zsh"),
              HasSubstr("jobwake nightly --format prometheus END"));
}

TEST_F(Manual, HasAnExampleScriptThatWritesTheMorningsFiles) {
  EXPECT_THAT(output("../prefix/share/jobwake/site/jobwake-nightly.sh ."), HasSubstr("No profiled job"));
  EXPECT_THAT(lines_of(output("ls")), ElementsAre(testing::EndsWith(".html"), "jobwake.prom", "site"));
}

}  // namespace jobwake::test
