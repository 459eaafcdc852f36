#include "spank_plugin/rank/apptainer.hpp"

#include <sys/mman.h>

#include "spank_plugin/rank/board_name.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/own_exec.hpp"
#include "spank_plugin/rank/preloads.hpp"
#include "spank_plugin/rank/program.hpp"

namespace jobwake::rank {

namespace {

/// Where Apptainer mounts the files that APPTAINER_CONTAINLIBS names.
constexpr char contained_library[] = "/.singularity.d/libs/libjobwake_rank.so";

bool has_letter(const char* text, char letter) {
  while (*text && *text != letter) ++text;
  return *text != 0;
}

/// Under these, Apptainer takes the value of LD_PRELOAD as it is, or cannot make a mount point.
bool is_option_in_the_way(const char* word) {
  const bool has_short_options = word[0] == '-' && word[1] != '-';
  return equal(word, "--compat") || equal(word, "--no-eval") || equal(word, "--writable") ||
         (has_short_options && !has_letter(word, '/') && has_letter(word, 'w'));
}

bool is_command_that_fits(char* const* arguments) {
  char* const* word = arguments + 1;
  while (*word && **word == '-') ++word;
  if (!*word || !(equal(*word, "exec") || equal(*word, "run") || equal(*word, "shell"))) return false;
  // A word that is no option, and cannot be the value of one, is the image or comes after it.
  for (++word; *word && (**word == '-' || *word[-1] == '-'); ++word) {
    if (is_option_in_the_way(*word)) return false;
  }
  return true;
}

bool has_variable_in_the_way() {
  static constexpr const char* names[] = {
      "APPTAINER_COMPAT", "APPTAINER_NO_EVAL", "APPTAINER_WRITABLE", "SINGULARITY_COMPAT",
      "SINGULARITY_NO_EVAL", "SINGULARITY_WRITABLE", "SINGULARITY_CONTAINLIBS", "SINGULARITYENV_LD_PRELOAD",
      // Whether the user's own preloads get in depends on options, and ours would take their place.
      "LD_PRELOAD"};
  for (const char* name : names) {
    if (const char* value = variable_value(name); value && *value) return true;
  }
  return false;
}

struct ContainerVariables {
  explicit ContainerVariables(const char* library) {
    libraries << "APPTAINER_CONTAINLIBS=";
    if (const char* users = variable_value("APPTAINER_CONTAINLIBS"); users && *users)
      libraries << users << ",";
    libraries << library;
    board << "APPTAINERENV_" << board::variable << "=" << board_name();
    // A shell in the container works this out, after the image has set its own.
    const char* users = variable_value("APPTAINERENV_LD_PRELOAD");
    preloads << "APPTAINERENV_LD_PRELOAD=" << (users ? users : "$LD_PRELOAD") << "$(test -r "
             << contained_library << " && echo :" << contained_library << ")";
  }

  Line libraries;
  Line board;
  Line preloads;
};

bool is_replaced(const char* variable) {
  return after(variable, "APPTAINER_CONTAINLIBS=") || after(variable, "APPTAINERENV_LD_PRELOAD=") ||
         after(variable, "APPTAINERENV_JOBWAKE_BOARD=");
}

/// Returns only if that fails.
void start_again(ContainerVariables& added) {
  size_t count = 0;
  while (__environ[count]) ++count;
  const long room = kernel(SYS_mmap, 0, (count + 4) * sizeof(char*), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  using Exec = int(const char*, char* const*, const char* const*);
  auto* exec = reinterpret_cast<Exec*>(find_function("execve", Among::c_library));
  if (failed(room) || !exec) return;
  auto* const variables = reinterpret_cast<const char**>(room);
  const char** next = variables;
  for (size_t i = 0; i < count; ++i) {
    if (!is_replaced(__environ[i])) *next++ = __environ[i];
  }
  *next++ = added.libraries.terminated();
  *next++ = added.board.terminated();
  *next = added.preloads.terminated();
  exec(path_of_own_exec(), own_arguments(), variables);
}

/// A function of its own, so that other programs' stacks are spared its buffers.
[[gnu::noinline]] void prepare_container(bool is_wanted) {
  const std::string_view preloaded = preloaded_path(__environ);
  if (preloaded.empty()) return;
  Line library;
  library.append(preloaded.begin(), preloaded.end());
  remove_own_preloads(__environ);
  // Apptainer also goes by the name of SingularityCE, whose variables differ.
  if (!is_wanted || !path_of_own_exec() || !is_own_file_named("apptainer") ||
      !is_command_that_fits(own_arguments()) || has_variable_in_the_way() ||
      has_letter(library.terminated(), ','))
    return;
  ContainerVariables added(library.terminated());
  if (!added.libraries.is_full() && !added.preloads.is_full()) start_again(added);
}

}  // namespace

void follow_into_apptainer(bool is_wanted) {
  if (__progname && (equal(__progname, "apptainer") || equal(__progname, "singularity")))
    prepare_container(is_wanted);
}

}  // namespace jobwake::rank
