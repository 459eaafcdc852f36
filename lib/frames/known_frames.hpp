// Reads share/frames, which says what the functions of frameworks and libraries mean.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/frames/meanings.hpp"

namespace jobwake {

struct KnownFrame {
  std::vector<std::string> files;      ///< Patterns for the path of a module or a Python file; none for any.
  std::vector<std::string> functions;  ///< For a symbol, or a Python function without its class; likewise.
  Meanings meanings;
  std::string call;  ///< What users know it as, if that is not its name.
};

struct KnownFrames {
  std::vector<KnownFrame> sound;
  std::vector<std::string> errors;

  /// A rule with an error is left out.
  void add(std::string_view toml, const std::string& file_name);
  /// The first that fits, or one that means nothing.
  const KnownFrame& find(std::string_view function, std::string_view file) const;
};

/// Those of this installation, read at the first call.
const KnownFrames& known_frames();

}  // namespace jobwake
