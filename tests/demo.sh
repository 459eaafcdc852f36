#!/usr/bin/env bash
# demo.sh PREFIX: profiles an unbalanced MPI program on a private Slurm cluster, with the jobwake under PREFIX.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
prefix=$(realpath "$1")
work=$(mktemp -d "${TMPDIR:-/tmp}/jobwake-demo.XXXXXX")

clean_up() {
  trap '' INT TERM HUP
  echo "== Stopping the cluster"
  "$here/cluster.sh" down "$work/cluster"
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

show_and_run() {
  printf '\n$ %s\n' "$*"
  "$here/cluster.sh" run "$work/cluster" "$@"
}

cd "$work"
chmod 755 .
"$(command -v mpicc.openmpi || echo mpicc)" -O2 -g -o heat "$here/programs/heat.c" -lm
printf '[store]\npath = "%s"\nspool = "%s"\n' "$work/store" "$work/spool" >jobwake.toml
export JOBWAKE_CONFIG=$work/jobwake.toml PATH=$prefix/bin:$PATH
unset JOBWAKE_STORE

echo "== Starting a private Slurm cluster of four nodes in $work"
"$here/cluster.sh" up cluster "optional $prefix/lib/jobwake/spank_jobwake.so config=$JOBWAKE_CONFIG"

# The nodes share this machine's cores, so more ranks than cores would mostly wait for each other.
ranks=$(($(nproc) < 4 ? 2 : 4))
show_and_run srun --nodes="$ranks" --mpi=pmix --profile-calls ./heat
show_and_run jobwake report last
echo
