#include "config/runtime_descriptor.hpp"

#include <algorithm>
#include "config/toml_file.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t max_walks = 8;

class DescriptorReader {
 public:
  using Descriptor = RuntimeDescriptor;

  explicit DescriptorReader(std::string file) : file_(std::move(file)) {}

  Descriptor read(const toml::table& top) const {
    allow(top, {"name", "root", "sections", "modules", "mangling_prefix", "base_members", "entry_functions",
                "runtime_functions", "walk", "thread", "state"});
    Descriptor result{file_, text(needed(top, "name")), name(needed(top, "root"))};
    result.sections = texts(top.get("sections"));
    result.modules = texts(top.get("modules"));
    result.base_members = texts(top.get("base_members"));
    result.entry_functions = texts(top.get("entry_functions"));
    result.runtime_functions = texts(top.get("runtime_functions"));
    if (const toml::node* prefix = top.get("mangling_prefix")) result.mangling_prefix = text(*prefix);
    for (const toml::node& each : tables(top, "walk")) {
      if (result.walks.size() == max_walks)
        refuse(each, fmt::format("walks nest at most {} deep", max_walks));
      result.walks.push_back(walk(table(each)));
    }

    const toml::table& thread = table(needed(top, "thread"));
    allow(thread, {"name", "pc", "sp", "bp", "os_thread"});
    result.thread_name = pieces(needed(thread, "name"));
    result.pc = word(needed(thread, "pc"));
    result.sp = word(needed(thread, "sp"));
    if (const toml::node* bp = thread.get("bp")) result.bp = word(*bp);
    if (const toml::node* id = thread.get("os_thread")) result.os_thread = word(*id);
    for (const toml::node& each : tables(top, "state")) result.states.push_back(rule(table(each)));
    return result;
  }

 private:
  static uint32_t line_of(const toml::node& node) { return std::max(1U, node.source().begin.line); }
  [[noreturn]] void refuse(const toml::node& node, const std::string& why) const {
    fail("{}:{}: {}", file_, line_of(node), why);
  }

  void allow(const toml::table& keys, const std::vector<std::string>& known) const {
    for (const auto& [key, value] : keys) {
      if (std::ranges::find(known, key.str()) == known.end())
        refuse(value, fmt::format("unknown key '{}'; here belong {}", key.str(), join(known, ", ")));
    }
  }

  const toml::node& needed(const toml::table& keys, const char* key) const {
    const toml::node* node = keys.get(key);
    if (!node) refuse(keys, fmt::format("the key '{}' is missing", key));
    return *node;
  }

  const toml::table& table(const toml::node& node) const {
    if (!node.is_table()) refuse(node, "this must be a table");
    return *node.as_table();
  }

  const toml::array& tables(const toml::table& keys, const char* key) const {
    const toml::node& node = needed(keys, key);
    if (!node.is_array_of_tables()) refuse(node, fmt::format("each {0} must begin with [[{0}]]", key));
    return *node.as_array();
  }

  std::string text(const toml::node& node) const {
    std::string value = node.value_exact<std::string>().value_or("");
    if (value.empty()) refuse(node, "this must be a text in quotes, and not empty");
    return value;
  }

  /// A single value counts as a list of one.
  static std::vector<const toml::node*> members_of(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> members;
    for (const toml::node& each : *node.as_array()) members.push_back(&each);
    return members;
  }

  std::vector<std::string> texts(const toml::node* node) const {
    std::vector<std::string> all;
    if (!node) return all;
    for (const toml::node* each : members_of(*node)) all.push_back(text(*each));
    return all;
  }

  bool flag(const toml::node* node) const {
    if (node && !node->is_boolean()) refuse(*node, "this must be true or false, without quotes");
    return node && node->value_or(false);
  }

  int64_t number(const toml::node& node) const {
    if (!node.is_integer()) refuse(node, "this must be a whole number, without quotes");
    return node.value_or(int64_t{0});
  }

  Descriptor::Name name(const toml::node& node) const { return {text(node), line_of(node)}; }

  Descriptor::Path path(std::string_view dotted, const toml::node& node) const {
    const std::vector<std::string_view> members = split(dotted, '.');
    if (trim(dotted) != "." && std::ssize(members) != std::ranges::count(dotted, '.') + 1)
      refuse(node, fmt::format("'{}' must be names of members with a dot between each two", dotted));
    return {{members.begin(), members.end()}, line_of(node)};
  }
  Descriptor::Path path(const toml::node& node) const { return path(text(node), node); }

  Descriptor::Word word(const toml::node& node) const {
    if (!node.is_table()) return {path(node)};
    const toml::table& keys = table(node);
    allow(keys, {"field", "add", "load"});
    return {path(needed(keys, "field")), keys.contains("add") ? number(*keys.get("add")) : 0,
            flag(keys.get("load"))};
  }

  Descriptor::Template pieces(const toml::node& node) const {
    const std::string whole = text(node);
    Descriptor::Template result;
    for (std::string_view rest = whole; !rest.empty();) {
      const size_t open = std::min(rest.find('{'), rest.size());
      Descriptor::Piece& piece = result.emplace_back(Descriptor::Piece{std::string(rest.substr(0, open))});
      if (open == rest.size()) break;
      const size_t close = rest.find('}', open);
      if (close == std::string::npos) refuse(node, "a '{' has no '}'");
      std::string_view field = trim(rest.substr(open + 1, close - open - 1));
      if (const size_t bracket = field.find('['); bracket != std::string::npos) {
        if (bracket == 0 || !field.ends_with(']')) refuse(node, "a lookup is written {table[field]}");
        piece.table = {std::string(trim(field.substr(0, bracket))), line_of(node)};
        field = field.substr(bracket + 1, field.size() - bracket - 2);
      }
      piece.field = path(field, node);
      rest.remove_prefix(close + 1);
    }
    return result;
  }

  Descriptor::Walk walk(const toml::table& keys) const {
    Descriptor::Walk result;
    if (keys.contains("array")) {
      allow(keys, {"array", "length", "type"});
      result.first = path(*keys.get("array"));
      result.length = path(needed(keys, "length"));
    } else {
      allow(keys, {"array", "first", "next", "type", "end_bit", "circular"});
      result.first = path(needed(keys, "first"));
      result.next = path(needed(keys, "next"));
      result.circular = flag(keys.get("circular"));
    }
    if (const toml::node* type = keys.get("type")) result.type = name(*type);
    if (const toml::node* bit = keys.get("end_bit")) {
      if (number(*bit) < 0 || number(*bit) > 63) refuse(*bit, "a pointer's bits are numbered from 0 to 63");
      result.end_bit = static_cast<uint32_t>(number(*bit));
    }
    return result;
  }

  /// TOML reads an unquoted `a.b = 1` as a table in a table.
  void add_conditions(const toml::table& keys, const std::string& prefix,
                      std::vector<Descriptor::Condition>& all) const {
    for (const auto& [key, wanted] : keys) {
      const std::string field = prefix + std::string(key.str());
      if (wanted.is_table()) {
        add_conditions(table(wanted), field + ".", all);
        continue;
      }
      Descriptor::Condition& condition = all.emplace_back(Descriptor::Condition{path(field, wanted)});
      for (const toml::node* each : members_of(wanted)) {
        if (each->is_string()) {
          condition.values.emplace_back(text(*each));
        } else {
          condition.values.emplace_back(number(*each));
        }
      }
    }
  }

  Descriptor::StateRule rule(const toml::table& keys) const {
    allow(keys, {"when", "show", "running", "skip"});
    Descriptor::StateRule result{.running = flag(keys.get("running")), .skip = flag(keys.get("skip"))};
    if (const toml::node* when = keys.get("when")) add_conditions(table(*when), "", result.when);
    if (!result.skip) result.show = pieces(needed(keys, "show"));
    return result;
  }

  std::string file_;
};

}  // namespace

RuntimeDescriptor parse_runtime_descriptor(std::string_view toml, const std::string& file_name) {
  return DescriptorReader(file_name).read(parse_toml(toml, file_name));
}

RuntimeDescriptors load_runtime_descriptors() {
  const fs::path directory = Installation::of_this_code().runtimes();
  std::vector<std::string> names = list_directory(directory);
  std::ranges::sort(names);
  RuntimeDescriptors all;
  for (const std::string& name : names) {
    if (!name.ends_with(".toml") || name.starts_with('.')) continue;
    const fs::path file = directory / name;
    try {
      all.sound.push_back(
          parse_runtime_descriptor(read_all(open_regular(file).fd, max_toml_bytes, file), file));
    } catch (const std::runtime_error& error) {
      all.errors.emplace_back(error.what());
    }
  }
  return all;
}

}  // namespace jobwake
