#include "lib/frames/known_frames.hpp"

#include <algorithm>

#include "config/policy.hpp"
#include "config/toml_file.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// In the order of `Meaning`.
constexpr std::string_view meaning_names[] = {
    "collective", "message", "setup", "implicit", "transfer",     "background", "gpu_collectives", "gpu_wait",
    "delegates",  "join",    "pool",  "queue",    "worker_start", "event_loop", "step_request",    "launch"};

std::vector<std::string> texts_in(const toml::node& node) {
  if (!node.is_array() || !node.as_array()->is_homogeneous<std::string>())
    fail("must be a list of texts in quotes");
  std::vector<std::string> texts;
  for (const toml::node& each : *node.as_array()) texts.push_back(each.value_or(std::string()));
  return texts;
}

Meaning meaning_named(std::string_view name) {
  const auto* found = std::ranges::find(meaning_names, name);
  if (found == std::end(meaning_names))
    fail("has '{}', which is none of {}", name,
         join({std::begin(meaning_names), std::end(meaning_names)}, ", "));
  return static_cast<Meaning>(found - std::begin(meaning_names));
}

void set_key(KnownFrame& frame, std::string_view key, const toml::node& value) {
  if (key == "files") {
    frame.files = texts_in(value);
  } else if (key == "functions") {
    frame.functions = texts_in(value);
    for (const std::string& pattern : frame.functions) {
      if (contains_any(pattern, {"[", "?"})) fail("has '{}', but only * stands for other text", pattern);
    }
  } else if (key == "means") {
    for (const std::string& name : texts_in(value)) frame.meanings.add(meaning_named(name));
  } else if (key == "call") {
    if (!value.is_string()) fail("must be a text in quotes");
    frame.call = value.value_or(std::string());
  } else {
    fail("is none of files, functions, means and call");
  }
}

KnownFrame frame_in(const toml::table& table, const std::string& file_name) {
  KnownFrame frame;
  for (const auto& [key, value] : table) {
    try {
      set_key(frame, key.str(), value);
    } catch (const std::runtime_error& error) {
      fail("{}:{}: '{}' {}", file_name, key.source().begin.line, key.str(), error.what());
    }
  }
  if (!table.contains("means") || (frame.files.empty() && frame.functions.empty()))
    fail("{}:{}: the rule needs 'means', and 'files' or 'functions'", file_name, table.source().begin.line);
  return frame;
}

RuleTables<KnownFrame> tables_of(KnownFrames& frames) {
  return {"frames", frame_in, frames.sound, frames.errors};
}

KnownFrames load_known_frames() {
  KnownFrames frames;
  tables_of(frames).add_files_in(Installation::of_this_code().frames());
  return frames;
}

}  // namespace

void KnownFrames::add(std::string_view toml, const std::string& file_name) {
  tables_of(*this).add(toml, file_name);
}

const KnownFrame& KnownFrames::find(std::string_view function, std::string_view file) const {
  // From 3.11 on, Python names a method with its class.
  if (file.ends_with(".py")) function = function.substr(function.rfind('.') + 1);
  const auto found = std::ranges::find_if(sound, [&](const KnownFrame& each) {
    // Most patterns of functions fail at their first letter, and those of files only at the path's end.
    return (each.functions.empty() || matches_any(each.functions, function)) &&
           (each.files.empty() || matches_any(each.files, file));
  });
  static const KnownFrame meaningless;
  return found == sound.end() ? meaningless : *found;
}

const KnownFrames& known_frames() {
  static const KnownFrames frames = load_known_frames();
  return frames;
}

}  // namespace jobwake
