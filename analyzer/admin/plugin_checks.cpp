// The checks of plugstack.conf and of the plugin that it names.

#include <fmt/format.h>
#include <glob.h>

#include <cstring>
#include <iterator>
#include <sstream>

#include "analyzer/admin/checks.hpp"
#include "lib/binary/elf_file.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using enum Check::Status;

struct StackLine {
  std::string place;
  Words words;
};

void find_our_lines(const fs::path& file, int depth, std::vector<StackLine>& found) {
  constexpr int deepest_include = 8;
  std::istringstream text(read_if_there(file));
  int number = 0;
  for (std::string line; std::getline(text, line);) {
    std::istringstream pieces(line.substr(0, line.find('#')));
    const Words words(std::istream_iterator<std::string>(pieces), {});
    ++number;
    if (words.size() < 2) continue;
    if (base_name(words[1]).starts_with("spank_jobwake"))
      found.push_back({fmt::format("{}:{}", file.native(), number), words});
    if (words[0] != "include" || depth == deepest_include) continue;
    glob_t matches{};
    ::glob((file.parent_path() / words[1]).c_str(), 0, nullptr, &matches);
    for (size_t i = 0; i < matches.gl_pathc; ++i) find_our_lines(matches.gl_pathv[i], depth + 1, found);
    ::globfree(&matches);
  }
}

fs::path plugstack_file(const SlurmParameters& slurm) {
  const std::string named = parameter(slurm, "PlugStackConfig");
  return configuration_directory(slurm) / (named.empty() ? "plugstack.conf" : named);
}

/// As in 22.05, from the number that Slurm itself checks. Empty if it is no plugin.
std::string release_built_for(const fs::path& plugin) {
  const std::optional<ElfFile> elf = ElfFile::open(open_regular(plugin).fd);
  Elf_Scn* table = elf ? elf->section(".dynsym") : nullptr;
  GElf_Shdr header{};
  if (!table || !gelf_getshdr(table, &header)) return "";
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(elf_getdata(table, nullptr), index, &symbol); ++index) {
    const char* name = elf_strptr(elf->handle(), header.sh_link, symbol.st_name);
    GElf_Shdr home{};
    if (!name || std::strcmp(name, "plugin_version") != 0 ||
        !gelf_getshdr(elf_getscn(elf->handle(), symbol.st_shndx), &home))
      continue;
    uint32_t version = 0;
    elf->bytes()
        .substr(std::min(elf->bytes().size(), home.sh_offset + symbol.st_value - home.sh_addr))
        .copy(reinterpret_cast<char*>(&version), sizeof version);
    return fmt::format("{}.{:02}", version >> 16, version >> 8 & 0xff);
  }
  return "";
}

Check check_release(const fs::path& plugin, const std::string& installed) {
  const std::string built_for = release_built_for(plugin);
  if (built_for.empty())
    return {"plugin", problem, plugin.native() + " is no Slurm plugin", "Install jobwake again."};
  if (installed.starts_with(built_for + "."))
    return {"plugin", ok, fmt::format("built for Slurm {}, which is installed", built_for)};
  return {"plugin", problem,
          fmt::format("{} was built for Slurm {}, and this is {}", plugin.native(), built_for, installed),
          "Build jobwake against this Slurm's headers, and install it again."};
}

fs::path find_plugin(const std::string& name, const SlurmParameters& slurm) {
  const std::string directories = parameter(slurm, "PluginDir");
  for (const std::string_view directory : split(directories, ':')) {
    if (::access((fs::path(directory) / name).c_str(), F_OK) == 0) return fs::path(directory) / name;
  }
  return name;
}

Check check_line(const std::vector<StackLine>& lines, const fs::path& plugin, fs::path& settings_file) {
  const auto& [place, words] = lines.front();
  if (lines.size() > 1)
    return {"plugstack.conf", problem,
            fmt::format("jobwake is loaded twice, by {} and {}", place, lines[1].place),
            "Remove one of them."};
  if (words[0] != "optional" && words[0] != "required")
    return {"plugstack.conf", problem, fmt::format("{} starts with '{}'", place, words[0]),
            "Start it with: optional"};
  if (!plugin.is_absolute() || ::access(plugin.c_str(), R_OK) != 0) {
    return {"plugstack.conf", problem, fmt::format("{} names {}, which is not there", place, plugin.native()),
            fmt::format("Name {} instead.", Installation::of_this_code().plugin().native())};
  }
  for (const std::string& argument : std::span(words).subspan(2)) {
    if (!argument.starts_with("config=/"))
      return {"plugstack.conf", problem, fmt::format("{} has the argument '{}'", place, argument),
              "The only one is config=FILE, with an absolute path."};
    settings_file = argument.substr(argument.find('=') + 1);
  }
  if (words[0] == "optional") return {"plugstack.conf", ok, place};
  return {"plugstack.conf", warning,
          place + " says required, so after an upgrade of Slurm no job starts until jobwake is rebuilt",
          "Write optional instead."};
}

}  // namespace

fs::path configuration_directory(const SlurmParameters& slurm) {
  const std::string configurations[] = {environment_value("SLURM_CONF"), parameter(slurm, "SLURM_CONF"),
                                        "/run/slurm/conf/slurm.conf", "/etc/slurm/slurm.conf"};
  const auto* there = std::find_if(std::begin(configurations), std::end(configurations) - 1,
                                   [](const std::string& each) { return ::access(each.c_str(), F_OK) == 0; });
  return fs::path(*there).parent_path();
}

void check_plugin(const SlurmParameters& slurm, std::vector<Check>& checks, fs::path& settings_file) {
  // srun would load the plugin first.
  const SlurmOutput version = query_slurm({"sinfo", "--version"}, Clock::now() + 10s);
  if (!version.text) {
    return checks.push_back({"Slurm", warning,
                             "its commands do not work here, so only `jobwake run` can record: " +
                                 version.complaint.substr(0, version.complaint.find('\n')),
                             "Run the doctor on a login node, with Slurm's commands on PATH."});
  }
  const std::string installed(trim(version.text->substr(version.text->rfind(' ') + 1)));
  if (slurm.empty())
    checks.push_back(
        {"Slurm", warning, "slurmctld does not answer, so its parameters are unknown", "See scontrol ping."});
  const fs::path file = plugstack_file(slurm);
  std::vector<StackLine> lines;
  find_our_lines(file, 0, lines);
  fs::path plugin = Installation::of_this_code().plugin();
  if (lines.empty()) {
    checks.push_back(
        {"plugstack.conf", problem, file.native() + " does not load jobwake",
         fmt::format("Add this line on login and compute nodes: optional {}{}", plugin.native(),
                     settings_file.empty() ? "" : " config=" + fs::absolute(settings_file).native())});
  } else {
    plugin = find_plugin(lines.front().words[1], slurm);
    // Without an argument, it looks where its own installation's command does.
    settings_file = plugin.parent_path().parent_path().parent_path() / "etc/jobwake.toml";
    if (!fs::exists(settings_file))
      settings_file = fs::exists("/etc/jobwake.toml") ? "/etc/jobwake.toml" : "";
    checks.push_back(check_line(lines, plugin, settings_file));
  }
  if (::access(plugin.c_str(), R_OK) == 0 && fs::is_regular_file(plugin))
    checks.push_back(check_release(plugin, installed));
}

}  // namespace jobwake
