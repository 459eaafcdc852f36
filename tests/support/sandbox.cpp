#include "tests/support/sandbox.hpp"

#include "lib/recording/reader.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake::test {

fs::path gpu_bundle() { return environment_value("JOBWAKE_GPU_BUNDLE"); }

fs::path built(const std::string& name) {
  return (gpu_bundle().empty() ? BUILD_DIR "/tests" : gpu_bundle()) / name;
}

fs::path program_source(const std::string& name) {
  return (gpu_bundle().empty() ? SOURCE_DIR "/tests" : gpu_bundle()) / "programs" / name;
}

std::string with_usable_mpi(std::string text) {
  if (environment_value("WITHOUT_PMIX").empty()) return text;
  for (size_t at = 0; (at = text.find("--mpi=pmix")) != std::string::npos;)
    text.replace(at, 10, "--mpi=pmi2");
  const bool is_a_program = text.ends_with("_openmpi") && text.find_first_of(" /") == std::string::npos;
  return is_a_program ? text.substr(0, text.rfind('_')) + "_mpich" : text;
}

Sandbox::Sandbox() {
  const std::string install =
      gpu_bundle().empty()
          ? fmt::format("{} --install {} --prefix", shell_word(CMAKE_PROGRAM), shell_word(BUILD_DIR))
          : "cp -r " + shell_word((gpu_bundle() / "prefix").native());
  const Outcome setup = shell(fmt::format(
      "set -e; umask 022; {} {}; cd {}; mkdir prefix/etc; mkdir -m "
      "1777 work spool store; {} chmod 3777 store",
      install, prefix().native(), root_.path().native(), ::geteuid() == 0 ? "chgrp adm store;" : ""));
  if (setup.status != 0) fail("cannot install: {}", setup.err);
  write_settings();
}

void Sandbox::write_settings(const std::string& more) const {
  write_text(settings_file(), fmt::format("[store]\npath = '{}'\nspool = '{}'\n{}\n", store().native(),
                                          spool().native(), more));
  ::chmod(settings_file().c_str(), 0644);
}

std::string Sandbox::program(const std::string& name) const {
  fs::copy_file(built("programs/" + with_usable_mpi(name)), work() / name, fs::copy_options::skip_existing);
  ::chmod((work() / name).c_str(), 0755);
  return "./" + name;
}

std::string Sandbox::in_context(const std::string& command) const {
  return fmt::format(
      "unset JOBWAKE_CONFIG JOBWAKE_STORE JOBWAKE_FULL_TESTS XDG_STATE_HOME DEBUGINFOD_URLS TMPDIR; export "
      "PATH={}/bin:$PATH "
      "HOME={}; cd; {}",
      prefix().native(), work().native(), command);
}

std::string Sandbox::output(const std::string& command) const {
  const Outcome outcome = run(command);
  if (outcome.status != 0)
    fail("`{}` ended with status {}:\n{}{}", command, outcome.status, outcome.out, outcome.err);
  return outcome.out;
}

std::string Sandbox::as_user(const std::string& user, const std::string& more_groups) {
  if (::geteuid() != 0) return "";
  return fmt::format("setpriv --reuid={0} --regid=$(id -g {0}) {1} ", user,
                     more_groups.empty() ? "--clear-groups" : "--groups=" + more_groups);
}

Json Sandbox::report(const std::string& arguments) const {
  return Json::parse(output("jobwake report --format json " + arguments));
}

std::vector<fs::path> Sandbox::files_under(const fs::path& directory) {
  const auto names = lines_of(shell("find " + directory.native() +
                                    " -name binaries -prune -o -name cubins -prune -o -type f -print | sort")
                                  .out);
  return {names.begin(), names.end()};
}

Recording Sandbox::only_recording() const {
  const std::vector<fs::path> files = files_under(store());
  if (files.size() != 1) fail("the store has {} files", files.size());
  return read_recording(open_regular(files.front()), files.front()).recording;
}

std::vector<pid_t> Sandbox::collector_pids() const {
  std::vector<pid_t> pids;
  for (const std::string& line : lines_of(shell("pgrep -f ^" + collector().native()).out))
    pids.push_back(std::stoi(line));
  return pids;
}

std::vector<std::string> Sandbox::our_lines(const std::string& err) {
  std::vector<std::string> lines = lines_of(err);
  std::erase_if(lines, [](const std::string& line) { return line.find("jobwake: ") == std::string::npos; });
  return lines;
}

std::vector<std::string> Sandbox::other_lines(const std::string& err) {
  std::vector<std::string> lines = lines_of(err);
  std::erase_if(lines, [](const std::string& line) { return line.find("jobwake: ") != std::string::npos; });
  return lines;
}

int Sandbox::line_of(const std::string& file, const std::string& marker) {
  const std::string text = read_text(program_source(file));
  const size_t at = text.find(marker);
  if (at == std::string::npos) fail("{} does not contain {}", file, marker);
  return 1 + static_cast<int>(std::count(text.begin(), text.begin() + static_cast<ptrdiff_t>(at), '\n'));
}

Json Sandbox::entry_of(const Json& list, const std::string& name) {
  for (const Json& entry : list) {
    if (entry.at("function") == name) return entry;
  }
  fail("no function {} in {}", name, list.dump());
}

}  // namespace jobwake::test
