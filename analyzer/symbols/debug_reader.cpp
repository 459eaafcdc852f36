#include "analyzer/symbols/debug_reader.hpp"

#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr size_t max_decoded_bytes = size_t{1} << 30;

struct LineQuestion {
  Module module;
  std::string kept_binaries;
  std::vector<uint64_t> addresses;

  static void fields(auto& self, auto&& field) {
    field(1, self.module);
    field(2, self.kept_binaries);
    field(3, self.addresses);
  }
};

struct FramesOfAddress {
  SourceFrames frames;

  static void fields(auto& self, auto&& field) { field(1, self.frames); }
};

struct LineAnswer {
  std::vector<FramesOfAddress> addresses;
  std::string failure;

  static void fields(auto& self, auto&& field) {
    field(1, self.addresses);
    field(2, self.failure);
  }
};

/// By the module's record, as it is encoded.
using OpenModules = std::map<std::string, DebugInfo>;

LineAnswer look_up_lines(const LineQuestion& question, uid_t owner, OpenModules& modules) {
  try {
    DebugInfo& info =
        modules.try_emplace(wire::encode(question.module), question.module, question.kept_binaries, owner)
            .first->second;
    LineAnswer answer;
    for (const uint64_t address : question.addresses) answer.addresses.push_back({info.frames_at(address)});
    return answer;
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace

std::string DebugReader::ask(const std::string& question) {
  if (time_left_ <= 0s) fail("the job's other files have taken all the time");
  if (!process_) {
    OpenModules modules;
    process_ = std::make_unique<ConfinedProcess>(owner_, [&](std::string_view bytes) {
      const auto asked = wire::Decoder(max_decoded_bytes).decode<LineQuestion>(bytes);
      return wire::encode(look_up_lines(asked, owner_, modules));
    });
  }
  return process_->ask(question, Clock::now() + std::min(patience_, time_left_));
}

std::vector<SourceFrames> DebugReader::frames_at(const Module& module, const fs::path& kept_binaries,
                                                 const std::vector<uint64_t>& addresses) {
  const Instant start = Clock::now();
  LineAnswer answer;
  try {
    const std::string bytes = ask(wire::encode(LineQuestion{module, kept_binaries, addresses}));
    answer = wire::Decoder(max_decoded_bytes).decode<LineAnswer>(bytes);
  } catch (const std::exception& error) {
    process_.reset();
    answer.failure = fmt::format("cannot read the debug information of {}: {}", module.path, error.what());
  }
  time_left_ -= Clock::now() - start;
  if (!answer.failure.empty()) fail("{}", answer.failure);

  answer.addresses.resize(addresses.size());
  std::vector<SourceFrames> frames;
  frames.reserve(addresses.size());
  for (FramesOfAddress& each : answer.addresses) frames.push_back(std::move(each.frames));
  return frames;
}

}  // namespace jobwake
