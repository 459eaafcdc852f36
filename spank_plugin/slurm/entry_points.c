/* What Slurm looks up in the plugin. It is C because spank.h gives these no C linkage in C++.
 *
 * Every callback returns success: on a compute node, an error can drain the node. */

#include <stddef.h>
#include <stdint.h>

#include "config/option_list.h"
#include "spank_plugin/slurm/plugin.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

SPANK_PLUGIN(jobwake, 1)

static int read_option(int value, const char* argument, int remote) {
  return jobwake_on_option(argument, remote);
}

int slurm_spank_init(spank_t spank, int argc, char** argv) {
  enum { optional_argument = 2 };
  static struct spank_option option = {
      .name = "profile-calls",
      .arginfo = "OPT,...",
      .usage = "Record where every rank spends its time, for `jobwake report`. OPT: " JOBWAKE_OPTION_LIST ".",
      .has_arg = optional_argument,
      .cb = read_option,
  };
  spank_option_register(spank, &option);
  return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char** argv) {
  jobwake_on_options_read(spank, argc, argv);
  return ESPANK_SUCCESS;
}

int slurm_spank_local_user_init(spank_t spank, int argc, char** argv) {
  jobwake_on_step_created(spank);
  return ESPANK_SUCCESS;
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char** argv) {
  jobwake_on_task_forked(spank);
  return ESPANK_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int argc, char** argv) {
  jobwake_in_task(spank);
  return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t spank, int argc, char** argv) {
  jobwake_on_task_exit(spank);
  return ESPANK_SUCCESS;
}

int slurm_spank_exit(spank_t spank, int argc, char** argv) {
  jobwake_on_exit();
  return ESPANK_SUCCESS;
}
