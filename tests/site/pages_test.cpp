// The static site and the digests that `nightly` writes.

#include "tests/support/stocked_store.hpp"

namespace jobwake::test {

using testing::ContainsRegex;

class SitePages : public StockedStore {
 protected:
  void write_night(const std::string& date, const std::string& more = "") const {
    output(fmt::format("jobwake nightly --date {} --pages site {}", date, more));
  }
  std::string inodes() const { return output("find site -type f -printf '%p %i\\n' | sort"); }
};

TEST_F(SitePages, ARerunWritesOnlyWhatIsNewAndEveryLinkLeadsSomewhere) {
  add({.job = 1});
  add({.job = 2, .start_s = midnight_s + 25 * hour_s});
  write_night("2026-03-10");
  const std::string before = inodes();
  write_night("2026-03-10");
  EXPECT_EQ(inodes(), before);

  const std::string first_page = output("ls -i site/2026-03-10/job-1-*");
  add({.job = 3});
  write_night("2026-03-10");
  write_night("2026-03-11");
  EXPECT_EQ(output("ls -i site/2026-03-10/job-1-*"), first_page);
  EXPECT_EQ(output("ls site/*/job-* | wc -l"), "3\n");
  EXPECT_EQ(output(R"sh(for page in site/index.html site/*/index.html; do
                          grep -o 'href="[^"]*html"' $page | cut -d'"' -f2 | sed "s|^|${page%/*}/|"
                        done | xargs realpath -e | sort -u | wc -l)sh"),
            "6\n");
}

TEST_F(SitePages, OldNightsArePrunedAndOthersFilesStay) {
  add({.job = 1});
  add({.job = 2, .start_s = midnight_s + 25 * hour_s});
  write_night("2026-03-09");
  write_night("2026-03-10");
  output("echo mine >site/2026-03-09/notes.html");
  write_night("2026-03-11", "--keep-pages 30d");
  EXPECT_EQ(output("ls site site/2026-03-09"),
            "site:\n2026-03-09\n2026-03-11\nindex.html\n\nsite/2026-03-09:\nnotes.html\n");
  EXPECT_THAT(read_text(work() / "site/index.html"), Not(ContainsRegex("2026-03-(09|10)")));

  output("mkdir web; echo mine >web/index.html");
  EXPECT_THAT(run("jobwake nightly --date 2026-03-10 --pages web").err, HasSubstr("will not replace"));
  EXPECT_EQ(read_text(work() / "web/index.html"), "mine\n");
}

TEST_F(SitePages, AreAsPrivateAsTheStore) {
  ONLY_AS_ROOT();
  add({.job = 1});
  output("umask 0; jobwake nightly --date 2026-03-10 --pages site --digests digests");
  EXPECT_EQ(output("find site digests -printf '%m %g\\n' | sort -u"), "640 adm\n750 adm\n");
  output(as_user() + "sh -c 'umask 0; jobwake run -- true; jobwake nightly --since yesterday --pages own'");
  EXPECT_EQ(output("find own -printf '%m\\n' | sort -u"), "600\n700\n");
}

}  // namespace jobwake::test
