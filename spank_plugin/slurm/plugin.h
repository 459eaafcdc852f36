/* The plugin's callbacks, between the C file that Slurm sees and the C++ that does the work. None throws. */
#pragma once

#include <slurm/spank.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Non-zero only in srun, sbatch and salloc, for an option that the user must correct. */
int jobwake_on_option(const char* argument, int remote);
void jobwake_on_options_read(spank_t spank, int argc, char** argv);
void jobwake_on_step_created(spank_t spank);
void jobwake_on_task_forked(spank_t spank);
void jobwake_in_task(spank_t spank);
void jobwake_on_task_exit(spank_t spank);
void jobwake_on_exit(void);

#ifdef __cplusplus
}
#endif
