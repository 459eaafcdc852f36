// The checks that make a recording's texts fit to be shown.

#include "lib/recording/record_checks.hpp"
#include "lib/sys/secrets.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

void bound_text(std::string& text, size_t most_bytes = max_shown_name_bytes) {
  if (text.size() > most_bytes) text = bounded_name(text, most_bytes);
}

void mask_and_bound(std::string& text) { text = bounded_name(mask_secrets(text)); }

/// Keeps the end.
void mask_and_bound_words(std::string& text, size_t most_bytes) {
  text = mask_secrets(text);
  if (text.size() > most_bytes) text.erase(0, text.size() - most_bytes);
}

void fit_circumstances(std::vector<Circumstance>& circumstances) {
  std::erase_if(circumstances,
                [](const Circumstance& each) { return each.kind > Circumstance::Kind::missing_library; });
  for (Circumstance& each : circumstances) {
    mask_and_bound(each.subject);
    mask_and_bound(each.detail);
  }
}

}  // namespace

void fit_step(Recording& whole) {
  if (!whole.step) return;
  Step& step = *whole.step;
  for (std::string* name : {&step.cluster, &step.job, &step.id, &step.partition, &step.account, &step.node})
    bound_text(*name);
  mask_and_bound(step.job_name);
  step.command = mask_secrets(step.command);
  for (std::string& word : step.command) bound_text(word);
  for (std::string& variable : step.environment) variable = mask_secrets(variable);
}

void fit_problems(Recording& whole) {
  for (Problem& problem : whole.problems) mask_and_bound(problem.text);
}

void fit_failures(Recording& whole) {
  for (Failure& failure : whole.failures) {
    for (std::string* text :
         {&failure.program, &failure.latest_child_name, &failure.cause_kind, &failure.started_by.file,
          &failure.started_by.command, &failure.stopped_at.file, &failure.stopped_at.command})
      mask_and_bound(*text);
    mask_and_bound_words(failure.words.earlier_errors, max_error_bytes);
    mask_and_bound_words(failure.words.errors, max_error_bytes);
    mask_and_bound_words(failure.words.output, max_output_bytes);
    fit_circumstances(failure.circumstances);
  }
  for (Task& task : whole.tasks) fit_circumstances(task.circumstances);
}

void fit_output(Recording& whole) {
  if (!whole.output) return;
  bound_text(whole.output->path);
  mask_and_bound_words(whole.output->tail, max_error_bytes);
  fit_circumstances(whole.output->circumstances);
}

void fit_processes(Recording& whole) {
  for (Process& process : whole.processes) bound_text(process.program);
}

void fit_threads(Recording& whole) {
  for (Thread& thread : whole.threads) {
    mask_and_bound(thread.name);
    for (Standing& standing : thread.standings) {
      mask_and_bound(standing.object);
      mask_and_bound(standing.awaited.name);
      mask_and_bound(standing.awaited.outsider);
    }
  }
}

void fit_modules(Recording& whole) {
  for (Module& module : whole.modules) bound_text(module.path);
}

void fit_symbols(Recording& whole) {
  for (Symbol& symbol : whole.symbols) {
    bound_text(symbol.name, max_symbol_bytes);
    bound_text(symbol.file);
  }
}

void fit_gpu_modules(Recording& whole) {
  for (GpuModule& module : whole.gpu_modules) bound_text(module.path);
}

void fit_mpi_processes(Recording& whole) {
  for (MpiProcess& process : whole.mpi_processes) {
    for (MpiCommunicator& communicator : process.communicators) {
      if (!communicator.name.empty()) mask_and_bound(communicator.name);
    }
  }
}

void fit_file_uses(Recording& whole) {
  for (FileUse& use : whole.file_uses) {
    mask_and_bound(use.path);
    bound_text(use.file_system);
  }
}

void fit_lock_waits(Recording& whole) {
  for (LockWait& wait : whole.lock_waits) mask_and_bound(wait.file);
}

void fit_gpu_names(Recording& whole) {
  for (GpuName& name : whole.gpu_names) bound_text(name.text, max_symbol_bytes);
}

}  // namespace jobwake
