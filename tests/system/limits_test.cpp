// Input past the stated limits is refused with its cause, in little memory.

#include "lib/recording/framing.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class Limits : public Sandbox {
 protected:
  void expect_refusal(const std::string& arguments, const std::string& cause) const {
    const Outcome outcome = run("ulimit -v 400000; jobwake " + arguments);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2, 125)) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
  }
};

TEST_F(Limits, OfARecordingHoldUnderAMemoryCap) {
  write_text(work() / "sparse.jwk", file_header());
  output("truncate -s 1T sparse.jwk");
  expect_refusal("report sparse.jwk", "larger than the limit of 256 MiB");

  // Each two bytes are an empty thread.
  std::string threads(size_t{1} << 24, '\0');
  for (size_t at = 0; at < threads.size(); at += 2) threads[at] = 7 << 3 | 2;
  for (const std::string& content : {threads, std::string(max_frame_content_bytes, '\0')}) {
    std::string frame;
    append_frame(frame, content);
    std::string file = file_header();
    for (int count = 0; count < 20; ++count) file += frame;
    write_text(work() / "bomb.jwk", file);
    expect_refusal("diagnose bomb.jwk", "unpacks to more than the limit");
  }
}

TEST_F(Limits, OfSettingsAndRangesHoldUnderAMemoryCap) {
  write_text(work() / "deep.toml", "[policy]\naccounts = " + std::string(400'000, '['));
  expect_refusal("list --config deep.toml", "deep.toml:2:");
  std::string dotted = "[a";
  while (dotted.size() < 900'000) dotted += ".a";
  write_text(work() / "dotted.toml", dotted + "]\n");
  expect_refusal("list --config dotted.toml", "dotted.toml:1:");
  output("truncate -s 1T large.toml");
  expect_refusal("list --config large.toml", "limit");
  expect_refusal("run --hold start --hold-ranks 0-4000000000 -- true", "4000000");
}

}  // namespace jobwake::test
