// How to find the user-level threads of one runtime: a file of share/runtimes. See docs/runtimes.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace jobwake {

struct RuntimeDescriptor {
  /// Names of members, each inside or pointed to by the one before. None stand for the value itself.
  struct Path {
    std::vector<std::string> members;
    uint32_t line = 0;
  };
  /// A name in the program's debug information.
  struct Name {
    std::string text;
    uint32_t line = 0;
  };
  /// `add` is added to the field's value. With `load`, the sum is the address of the result.
  struct Word {
    Path field;
    int64_t add = 0;
    bool load = false;
  };
  /// Of a text with fields in braces.
  struct Piece {
    std::string text;
    std::optional<Path> field;  ///< It follows the text.
    Name table;                 ///< An array that the field indexes, if there is one.
  };
  using Template = std::vector<Piece>;

  /// Leads from one value to its elements: those of an array if it has `length`, else those of a list.
  struct Walk {
    Path first;
    std::optional<Path> length;
    Path next;
    Name type;  ///< Of the elements, where the pointers do not say it.
    std::optional<uint32_t> end_bit;
    bool circular = false;
  };
  struct Condition {
    Path field;
    std::vector<std::variant<int64_t, std::string>>
        values;  ///< Numbers and enumerators, of which it has one.
  };
  struct StateRule {
    std::vector<Condition> when;
    Template show;
    bool running = false;
    bool skip = false;
  };

  std::string file;
  std::string name;
  Name root;
  std::vector<std::string> sections;  ///< With `modules`, tells the runtime in a file without symbols.
  std::vector<std::string> modules;
  std::string mangling_prefix;
  std::vector<std::string> base_members;
  std::vector<std::string> entry_functions;
  std::vector<std::string> runtime_functions;

  std::vector<Walk> walks;
  Template thread_name;
  Word pc;
  Word sp;
  std::optional<Word> bp;
  std::optional<Word> os_thread;
  std::vector<StateRule> states;
};

/// Throws on bad syntax, an unknown or missing key or a bad value, naming the file and the line.
RuntimeDescriptor parse_runtime_descriptor(std::string_view toml, const std::string& file_name);

struct RuntimeDescriptors {
  std::vector<RuntimeDescriptor> sound;
  std::vector<std::string> errors;
};

/// Those of this installation, in the order of their file names.
RuntimeDescriptors load_runtime_descriptors();

}  // namespace jobwake
