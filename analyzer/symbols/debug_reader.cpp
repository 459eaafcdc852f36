#include "analyzer/symbols/debug_reader.hpp"

#include <utility>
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

struct Heirloom {
  bool is_wanted = false;
  uid_t owner = 0;
  size_t readers = 0;
  std::unique_ptr<ConfinedProcess> process;
};
Heirloom heirloom;

}  // namespace

void DebugReader::pass_processes_on() { heirloom.is_wanted = true; }

DebugReader::~DebugReader() {
  // It closes no file, so it must not live for ever.
  constexpr size_t most_readers = 64;
  if (heirloom.is_wanted && process_ && earlier_readers_ < most_readers)
    heirloom = {true, owner_, earlier_readers_ + 1, std::move(process_)};
}

std::string DebugReader::ask(const std::string& question) {
  if (time_left_ <= 0s) fail("the job's other files have taken all the time");
  if (!process_ && heirloom.process && heirloom.owner == owner_) {
    process_ = std::move(heirloom.process);
    earlier_readers_ = heirloom.readers;
  }
  if (!process_) {
    heirloom.process.reset();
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
    LineQuestion question{module, kept_binaries, addresses};
    question.module.id = 0;  // It differs between recordings.
    const std::string bytes = ask(wire::encode(question));
    answer = wire::Decoder(max_decoded_bytes).decode<LineAnswer>(bytes);
  } catch (const std::exception& error) {
    process_.reset();
    answer.failure = fmt::format("cannot read the debug information of {}: {}", module.path, error.what());
  }
  time_left_ -= Clock::now() - start;
  // Earlier jobs may have used up its memory.
  if (!process_ && std::exchange(earlier_readers_, 0) > 0) return frames_at(module, kept_binaries, addresses);
  if (!answer.failure.empty()) fail("{}", answer.failure);

  answer.addresses.resize(addresses.size());
  std::vector<SourceFrames> frames;
  frames.reserve(addresses.size());
  for (FramesOfAddress& each : answer.addresses) frames.push_back(std::move(each.frames));
  return frames;
}

}  // namespace jobwake
