#!/usr/bin/env bash
# in_step_cgroup.sh COMMAND...: runs it as root in a cgroup of version 2 that is named like that of a step of Slurm's.
set -euo pipefail

if [[ ${1:-} != --unshared ]]; then exec unshare --mount "$0" --unshared "$@"; fi
[[ -e /sys/fs/cgroup/cgroup.controllers ]] || mount -t cgroup2 cgroup2 /sys/fs/cgroup
step=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)/step_$$
mkdir -p "$step/user"
trap 'until rmdir "$step/user" "$step" 2>/dev/null; do sleep 0.1; done' EXIT
(echo $BASHPID >"$step/user/cgroup.procs" && exec "${@:2}")
