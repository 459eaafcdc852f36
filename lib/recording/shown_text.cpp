#include "lib/recording/shown_text.hpp"

#include "lib/sys/secrets.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

void bound_text(std::string& text, size_t most_bytes = max_shown_name_bytes) {
  if (text.size() > most_bytes) text = bounded_name(text, most_bytes);
}

void mask_and_bound(std::string& text) { text = bounded_name(mask_secrets(text)); }

void make_step_fit(Step& step) {
  for (std::string* name : {&step.cluster, &step.job, &step.id, &step.partition, &step.account, &step.node})
    bound_text(*name);
  mask_and_bound(step.job_name);
  step.command = mask_secrets(step.command);
  for (std::string& word : step.command) bound_text(word);
  for (std::string& variable : step.environment) variable = mask_secrets(variable);
}

}  // namespace

void make_fit_to_show(Recording& recording) {
  if (recording.step) make_step_fit(*recording.step);
  for (Problem& problem : recording.problems) mask_and_bound(problem.text);
  for (Process& process : recording.processes) bound_text(process.program);
  for (Thread& thread : recording.threads) {
    mask_and_bound(thread.name);
    for (Standing& standing : thread.standings) mask_and_bound(standing.object);
  }
  for (Module& module : recording.modules) bound_text(module.path);
  for (GpuModule& module : recording.gpu_modules) bound_text(module.path);
  for (GpuName& name : recording.gpu_names) bound_text(name.text, max_symbol_bytes);
  for (Symbol& symbol : recording.symbols) {
    bound_text(symbol.name, max_symbol_bytes);
    bound_text(symbol.file);
  }
}

}  // namespace jobwake
