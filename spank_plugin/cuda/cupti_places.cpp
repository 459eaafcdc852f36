#include "spank_plugin/cuda/cupti_places.hpp"

#include <glob.h>
#include <link.h>
#include <sys/auxv.h>
#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::vector<std::string> loaded_modules() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(module->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

/// `directory` is taken as it is. The newest release comes first.
void add_matches(std::string_view directory, std::string_view pattern, std::vector<std::string>& paths) {
  if (directory.empty()) return;
  std::string whole;
  for (const char letter : directory) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) whole += '\\';
    whole += letter;
  }
  glob_t found{};
  ::glob((whole + "/" + std::string(pattern)).c_str(), 0, nullptr, &found);
  for (size_t i = found.gl_pathc; i-- > 0;) paths.emplace_back(found.gl_pathv[i]);
  ::globfree(&found);
}

/// The program's own prefix is that of its virtual environment, even if that was never activated.
std::vector<std::string> environment_prefixes() {
  const auto* started_as = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
  std::vector<std::string> prefixes;
  for (const char* program : {static_cast<const char*>(program_invocation_name), started_as}) {
    const std::filesystem::path directory = std::filesystem::path(program ? program : "").parent_path();
    if (directory.filename() == "bin" && directory != "/usr/bin") prefixes.push_back(directory.parent_path());
  }
  prefixes.push_back(environment_value("VIRTUAL_ENV"));
  prefixes.push_back(environment_value("CONDA_PREFIX"));
  return prefixes;
}

std::vector<std::string> package_directories() {
  std::vector<std::string> directories;
  const std::string python_path = environment_value("PYTHONPATH");
  for (const std::string_view directory : split(python_path, ':')) directories.emplace_back(directory);
  constexpr std::string_view mark = "-packages/";
  for (const std::string& module : loaded_modules()) {
    const size_t at = module.find(mark);
    if (at != std::string::npos && std::ranges::count(directories, module.substr(0, at + mark.size())) == 0)
      directories.push_back(module.substr(0, at + mark.size()));
  }
  for (const std::string& prefix : environment_prefixes())
    add_matches(prefix, "lib*/python3*/site-packages", directories);
  return directories;
}

}  // namespace

std::string loaded_cupti() {
  for (const std::string& path : loaded_modules()) {
    if (base_name(path).starts_with("libcupti")) return path;
  }
  return "";
}

std::vector<std::string> cupti_candidates() {
  std::vector<std::string> paths;
  for (const std::string& directory : package_directories()) {
    add_matches(directory, "torch/lib/libcupti*.so*", paths);
    add_matches(directory, "nvidia/*/lib/libcupti.so.*", paths);
  }
  for (const std::string& prefix : environment_prefixes()) add_matches(prefix, "lib/libcupti.so.??", paths);
  const std::string library_path = environment_value("LD_LIBRARY_PATH");
  for (const std::string_view directory : split(library_path, ':')) {
    add_matches(directory, "libcupti.so", paths);
    add_matches(directory, "libcupti.so.??", paths);
  }
  for (const char* pattern : {"extras/CUPTI/lib64/libcupti.so", "lib64/libcupti.so"})
    add_matches(environment_value("CUDA_HOME"), pattern, paths);
  paths.insert(paths.end(), {"libcupti.so", "libcupti.so.13", "libcupti.so.12", JOBWAKE_CUPTI_LIBRARY});
  return paths;
}

}  // namespace jobwake
