#include "analyzer/admin/private_directories.hpp"

#include "lib/causes/pattern.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::vector<std::string> private_directories(const SlurmParameters& slurm) {
  // Slurm 25.11 has renamed the parameter, and added the second plugin.
  const std::string plugin = parameter(slurm, "NamespaceType") + parameter(slurm, "JobContainerType");
  const bool has_yaml = plugin.ends_with("/linux");
  if (!has_yaml && !plugin.ends_with("/tmpfs")) return {};
  const std::string text =
      read_if_there(configuration_directory(slurm) / (has_yaml ? "namespace.yaml" : "job_container.conf"));

  const Pattern setting(R"((?i)^[^#]*?\b(?:dirs|path)[ \t]*[=:][ \t]*["']?(?<list>/[^\s"'#]*))");
  std::vector<std::string> directories;
  for (const std::string_view line : split(text, '\n')) {
    const std::optional<Match> match = setting.last_match(line);
    const std::string list = match ? match->group("list") : "";
    for (const std::string_view directory : split(list, ',')) directories.emplace_back(directory);
  }
  return directories.empty() ? std::vector<std::string>{"/tmp", "/dev/shm"} : directories;
}

}  // namespace jobwake
