// What a recording names is opened with its owner's rights, and never waited for.

#include <fmt/format.h>

#include "lib/gpu_code/entry.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class NamedFiles : public Sandbox {
 protected:
  NamedFiles() {
    write_settings("max_binary_mib = 0");
    write_text(work() / "hot.c",
               "volatile long sum;\nint main(void) {\n  for (long i = 0; i < 100000000; i++) sum += i;\n}\n");
    output("chmod 644 hot.c");
  }

  void record(const std::string& build, const std::string& user = "") const {
    output(fmt::format("umask 022; {} && {} jobwake run -- ./hot", build, user));
  }
  /// Of the hottest function; null without one.
  Json hot_line(const std::string& reader = "") const {
    return Json::parse(
        output(reader + "timeout 30 jobwake report last --format json"))["functions"][0]["line"];
  }
  bool page_has(const std::string& text, const std::string& reader) const {
    return contains_any(output(reader + "timeout 30 jobwake report last --format html"), {text});
  }

  /// Root, and an admin who is only in the store's group. Each with the name of their user.
  static std::map<std::string, std::string> admins() {
    return {{"root", ""}, {"daemon", as_user("daemon", "adm")}};
  }

  static constexpr const char* with_debug_link =
      "gcc -g hot.c -o hot && objcopy --only-keep-debug hot hot.debug && strip -g hot && "
      "objcopy --add-gnu-debuglink=hot.debug hot";
};

TEST_F(NamedFiles, AFifoAtADebugLinkIsPassedOver) {
  record(with_debug_link);
  output("mkdir .debug; mv hot.debug .debug; mkfifo hot.debug");
  EXPECT_EQ(hot_line(), 3);
}

TEST_F(NamedFiles, ADebugLinkWithoutABuildIdGoesByItsChecksum) {
  record(std::string("gcc() { command gcc -Wl,--build-id=none \"$@\"; }; ") + with_debug_link);
  EXPECT_EQ(hot_line(), 3);
  output("truncate -s 1T hot.debug");
  EXPECT_EQ(hot_line(), nullptr);
}

TEST_F(NamedFiles, AFifoForSplitDwarfCostsNoLine) {
  record("gcc -g -gsplit-dwarf -c hot.c && gcc hot.o -o hot");
  output("rm hot.dwo; mkfifo hot.dwo");
  EXPECT_EQ(hot_line(), 3);
}

TEST_F(NamedFiles, AnAltLinkIsFollowedOnlyToItsOwnFile) {
  record(
      "gcc -g -Wl,--build-id=0x41424344 hot.c -o shared && printf 'shared\\0ABCD' >link && "
      "gcc -g hot.c -o hot && objcopy --add-section .gnu_debugaltlink=link hot");
  EXPECT_EQ(hot_line(), 3);
  output("rm shared; mkfifo shared");
  ASSERT_EQ(hot_line(), nullptr);
  EXPECT_THAT(notes(), HasSubstr(".gnu_debugaltlink"));
}

TEST_F(NamedFiles, AnAdminReadsNoDebugFileThatTheOwnerCouldNot) {
  ONLY_AS_ROOT();
  record(with_debug_link, as_user());
  output(
      "mkdir private; mv hot.debug private; ln -s private/hot.debug; chown -h nobody hot.debug; chmod -t .");
  for (const auto& [name, admin] : admins()) {
    SCOPED_TRACE(name);
    output(fmt::format("chown -R {0}:{0} private; chmod 755 private; chmod 644 private/*", name));
    EXPECT_EQ(hot_line(admin), 3);
    output("chmod 640 private/*");
    EXPECT_EQ(hot_line(admin), nullptr);
    output("chmod 750 private; chmod 644 private/*");
    EXPECT_EQ(hot_line(admin), nullptr);
  }
}

TEST_F(NamedFiles, AnAdminReadsNoProgramThatTheOwnerCouldNot) {
  ONLY_AS_ROOT();
  record("gcc -g hot.c -o hot", as_user());
  for (const auto& [name, admin] : admins()) {
    output(fmt::format("chown {0}:{0} hot; chmod 750 hot", name));
    EXPECT_EQ(hot_line(admin), nullptr) << name;
  }
}

TEST_F(NamedFiles, AnAdminsPageHasNoSourceThatTheOwnerCouldNotRead) {
  ONLY_AS_ROOT();
  record("gcc -g hot.c -o hot", as_user());
  for (const auto& [name, admin] : admins()) {
    SCOPED_TRACE(name);
    output(fmt::format("chown {}:$(id -g nobody) hot.c; chmod 640 hot.c", name));
    EXPECT_TRUE(page_has("sum += i", admin));
    output("chmod 604 hot.c");
    EXPECT_FALSE(page_has("sum += i", admin));
  }
  output("rm hot.c; ln -s /proc/self/status hot.c; chmod -t .");
  EXPECT_FALSE(page_has("Umask:", ""));
  output("rm hot.c; mkfifo hot.c");
  EXPECT_TRUE(page_has("not a regular file", ""));
}

TEST_F(NamedFiles, AnAdminExtractsNoCubinThatTheOwnerCouldNotRead) {
  ONLY_AS_ROOT();
  record("gcc hot.c -o hot", as_user());
  const std::string bytes = "private";
  Recording recording = only_recording();
  recording.traced_cubins.push_back({.id = content_id(bytes)});
  recording.traced_cubins.back().size_bytes = bytes.size();
  const fs::path stored = files_under(store()).at(0);
  write_text(stored, encode_snapshot(recording));
  write_text(work() / "private", bytes);
  output(fmt::format("mkdir -p -m 755 {0}; ln -s $PWD/private {0}/{1}", cubins_directory_of(stored).native(),
                     content_id(bytes)));
  for (const auto& [name, admin] : admins()) {
    const std::string extract =
        fmt::format("{0}jobwake cubins last --extract {1} >/dev/null; cat {1}/*", admin, name);
    output(fmt::format("chown {0}:{0} private; chmod 600 private", name));
    EXPECT_EQ(run(extract).out, "") << name;
    output("chmod 644 private");
    EXPECT_EQ(run(extract).out, bytes) << name;
  }
}

}  // namespace jobwake::test
