#!/usr/bin/env bash
# A private, real Slurm cluster in a directory, for the tests and the demo: munged, slurmctld and four slurmd.
# It has its own key, ports and configuration, so it never meets a Slurm that the machine already has.
#
#   cluster.sh up DIR [PLUGSTACK_LINE]   start it
#   cluster.sh run DIR COMMAND...        run a command that talks to it
#   cluster.sh down DIR                  stop its jobs and daemons
#
# For `up`: NODES is another number of nodes; NODE_WITHOUT_PLUGIN may name one; MORE_SETTINGS are lines for slurm.conf; WITH_ACCOUNTING adds
# slurmdbd and MariaDB; WITH_CGROUPS tracks and limits jobs through cgroups (version 1, as root); CONTAIN_SPANK
# sets that parameter of Slurm 24.05 and later; WITH_MOCK_GPUS gives each node two GPUs that are only files.
# AS_A_SITE, in tests/guest.sh, confines jobs with cgroup v2 and gives each a private /tmp.
set -euo pipefail

[[ $# -ge 2 ]] || { echo "usage: $0 up|run|down DIR ..." >&2; exit 2; }
action=$1
dir=$(realpath -m "$2")
shift 2

# Inside a job of the machine's own Slurm, these would point the commands at that job.
unset "${!SLURM_JOB@}" "${!SLURM_STEP@}" "${!SLURM_NODE@}" "${!SLURM_NTASKS@}" "${!SLURM_TASKS@}" \
  "${!SLURM_CPU@}" "${!SLURM_MEM@}" "${!SLURM_CLUSTER@}" SLURM_CONF_SERVER SLURM_NNODES SLURM_NPROCS \
  SLURM_PARTITION SLURM_ACCOUNT "${!SBATCH_@}" "${!SALLOC_@}" "${!SCANCEL_@}" "${!SQUEUE_@}" "${!SINFO_@}"
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin:/sbin
# The nodes share one host, where Open MPI's shared memory between them crashes, and they share few cores.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1
# On a busy host, starts crash in MPI_Init: one in fifty with the default of Slurm 22.05, and one in four with the
# tree of 24.11.
export SLURM_PMIX_FENCE=ring

inside=()
confined=()
find_network() {
  [[ -s $dir/run/network.pid ]] || return 0
  inside=(nsenter --target "$(<"$dir/run/network.pid")" --net --ipc)
  ((EUID == 0)) || inside+=(--user --preserve-credentials)
}

# wait_until SECONDS COMMAND...
wait_until() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.03
  done
}

give_up() {
  echo "the private cluster did not start: $1" >&2
  tail -n 3 "$dir"/log/*.out >&2
  exit 1
}

start() {
  local name=$1
  shift
  setsid "$@" </dev/null >"$dir/log/$name.out" 2>&1 &
  echo $! >"$dir/run/$name.pid"
}

ports_in_use() { [[ -n $("${inside[@]}" ss -Htan "sport >= :$1 and sport <= :$2") ]]; }
all_idle() { [[ $(timeout 3 "${inside[@]}" sinfo -hN -p all -o %t 2>/dev/null | grep -cx idle) == "$1" ]]; }
no_jobs() { [[ -z $(timeout 3 "${inside[@]}" squeue -h 2>/dev/null) ]]; }
ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# A network with nothing but loopback, and shared memory that another cluster's job 1 cannot see. Where the system
# forbids that, the daemons listen on 127.0.0.1.
start_network() {
  local how=(--net --ipc)
  ((EUID == 0)) || how+=(--user --map-current-user --keep-caps)
  unshare "${how[@]}" ip link set lo up 2>/dev/null || return 0
  # Slurm resolves names only if the host has an IPv4 address besides 127.0.0.1.
  # shellcheck disable=SC2016
  start network unshare "${how[@]}" sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && : >"$0" &&
    exec setpriv --inh-caps=-all --ambient-caps=-all sleep infinity' "$dir/run/network.ready"
  wait_until 30 test -e "$dir/run/network.ready" || give_up "no network"
  find_network
}

# Slurm gets a cgroup of the cluster's own as its root, and a mount table in which it sees no other.
make_cgroups() {
  local controller
  for controller in memory freezer; do
    echo "/sys/fs/cgroup/$controller$(sed -n "s/.*:$controller://p" /proc/self/cgroup)/jobwake-cluster-$$"
  done >"$dir/run/cgroups"
  xargs mkdir <"$dir/run/cgroups"
  echo ConstrainRAMSpace=yes >>"$dir/cgroup.conf"
  # shellcheck disable=SC2016
  confined=(bash -ec 'while read -r group; do echo $$ >"$group/cgroup.procs"; done <"$0"; exec "$@"'
    "$dir/run/cgroups" unshare --cgroup --mount bash -ec 'for controller in memory freezer; do
      umount "/sys/fs/cgroup/$controller"; mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
    done; exec "$@"' bash)
}

remove_cgroups() {
  [[ ! -s $dir/run/cgroups ]] || xargs -I{} find {} -depth -type d -delete <"$dir/run/cgroups" 2>/dev/null
}

start_accounting() {
  local port=$1 user
  user=$(id -un)
  mkdir "$dir/database"
  mariadb-install-db --no-defaults --datadir="$dir/database" --skip-test-db >"$dir/log/database.out" 2>&1 ||
    give_up "no database"
  start mariadbd "${inside[@]}" mariadbd --no-defaults --user="$user" --datadir="$dir/database" \
    --socket="$dir/run/database.socket" --bind-address=127.0.0.1 --port=$((port + 1)) --skip-grant-tables \
    --innodb-flush-log-at-trx-commit=0
  wait_until 30 ports_in_use $((port + 1)) $((port + 1)) || give_up "no mariadbd"
  (umask 077 && cat >"$dir/slurmdbd.conf") <<CONF
AuthInfo=socket=$dir/run/munge.socket
DbdHost=$(hostname -s)
DbdAddr=127.0.0.1
DbdPort=$port
SlurmUser=$user
PidFile=$dir/run/slurmdbd.lock
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$((port + 1))
CONF
  start slurmdbd "${inside[@]}" slurmdbd -D
  wait_until 30 ports_in_use "$port" "$port" || give_up "no slurmdbd"
  cat >>"$SLURM_CONF" <<CONF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$port
AccountingStoragePass=$dir/run/munge.socket
CONF
}

write_configuration() {
  local nodes=$1 port=$2 user release cgroup=cgroup/v1 addresses=127.0.0.1 node
  local tracking=linuxproc tasks=none resources=CR_CPU memory_mib=2000
  [[ -z ${WITH_CGROUPS:-} ]] || tracking=cgroup tasks=cgroup resources=CR_CPU_Memory
  [[ -z ${AS_A_SITE:-} ]] || tracking=cgroup tasks=cgroup resources=CR_CPU_Memory memory_mib=20000
  user=$(id -un)
  for ((node = 1; node < nodes; node++)); do addresses+=,127.0.0.1; done
  release=$(slurmd -V | grep -oE '[0-9]+' | head -n 1)
  ((release < 24)) || [[ -n ${WITH_CGROUPS:-} ]] || cgroup=disabled
  echo "CgroupPlugin=$cgroup" >"$dir/cgroup.conf"
  if [[ -n ${WITH_MOCK_GPUS:-} ]]; then
    ln -s /dev/null "$dir/mock-gpu0"
    ln -s /dev/zero "$dir/mock-gpu1"
    echo "Name=gpu File=$dir/mock-gpu[0-1]" >"$dir/gres.conf"
  fi
  cat >"$SLURM_CONF" <<CONF
ClusterName=private
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$dir/run/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/nodes/%n/slurmd
TmpFS=$dir/nodes/%n/tmp
SlurmctldPidFile=$dir/run/slurmctld.lock
SlurmdPidFile=$dir/run/%n.lock
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/%n.log
PlugStackConfig=$dir/plugstack.conf
ProctrackType=proctrack/$tracking
TaskPlugin=task/$tasks
SelectType=select/cons_tres
SelectTypeParameters=$resources
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
SlurmdParameters=config_overrides${CONTAIN_SPANK:+,contain_spank}
MpiDefault=none
DebugFlags=NO_CONF_HASH
MailProg=/bin/true
KillWait=5
${WITH_MOCK_GPUS:+GresTypes=gpu
NodeName=DEFAULT Gres=gpu:2}
NodeName=n[1-$nodes] NodeHostname=n[1-$nodes] NodeAddr=$addresses Port=$((port + 1))-$((port + nodes)) CPUs=4 RealMemory=$memory_mib
PartitionName=all Nodes=ALL Default=YES State=UP
${MORE_SETTINGS:-}
CONF
}

configure_as_a_site() {
  local nodes=$1 node
  printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainRAMSpace=yes >"$dir/cgroup.conf"
  printf '%s\n' JobAcctGatherType=jobacct_gather/cgroup JobContainerType=job_container/tmpfs PrologFlags=Contain \
    DefMemPerCPU=4500 KillWait=30 >>"$SLURM_CONF"
  for ((node = 1; node <= nodes; node++)); do
    echo "NodeName=n$node AutoBasePath=true BasePath=$dir/nodes/n$node/private"
  done >"$dir/job_container.conf"
}

up() {
  local nodes=${NODES:-4} port node configuration
  [[ ! -e $SLURM_CONF ]] || { echo "$dir already holds a cluster" >&2; exit 1; }
  umask 022
  mkdir -p "$dir"/{log,run,state,nodes}
  start_network
  while port=$((20000 + RANDOM % 10000)) && ports_in_use "$port" $((port + nodes + 2)); do :; done
  write_configuration "$nodes" "$port"
  [[ -z ${AS_A_SITE:-} ]] || configure_as_a_site "$nodes"
  echo "${1:-}" >"$dir/plugstack.conf"

  (umask 077 && head -c 1024 /dev/urandom >"$dir/munge.key")
  # It stays outside the namespaces: it needs no network, and in a user namespace it distrusts /.
  start munged munged --foreground --socket="$dir/run/munge.socket" --key-file="$dir/munge.key" \
    --pid-file="$dir/run/munged.lock" --seed-file="$dir/run/munge.seed" --origin=127.0.0.1
  wait_until 10 test -S "$dir/run/munge.socket" || give_up "no munged"
  [[ -z ${WITH_ACCOUNTING:-} ]] || start_accounting $((port + nodes + 1))
  [[ -z ${WITH_CGROUPS:-} || -n ${AS_A_SITE:-} ]] || make_cgroups
  start slurmctld "${inside[@]}" slurmctld -D -c
  wait_until 10 ports_in_use "$port" "$port" || give_up "no slurmctld"
  for ((node = 1; node <= nodes; node++)); do
    mkdir -p "$dir/nodes/n$node/slurmd"
    mkdir -m 1777 "$dir/nodes/n$node/tmp"
    configuration=$SLURM_CONF
    if [[ n$node == "${NODE_WITHOUT_PLUGIN:-}" ]]; then
      configuration=$dir/without-plugin.conf
      sed 's|^PlugStackConfig=.*|PlugStackConfig=/dev/null|' "$SLURM_CONF" >"$configuration"
    fi
    start "n$node" "${inside[@]}" "${confined[@]}" slurmd -D -N "n$node" -f "$configuration"
  done
  wait_until 30 all_idle "$nodes" || give_up "the nodes did not register"
}

stop() {
  local file pids=() pid
  for file; do [[ ! -s $file ]] || pids+=("$(<"$file")"); done
  rm -f "$@"
  ((${#pids[@]} > 0)) || return 0
  kill "${pids[@]}" 2>/dev/null || true
  for pid in "${pids[@]}"; do wait_until 5 ended "$pid" || kill -KILL "$pid"; done
}

down() {
  find_network
  if [[ -s $dir/run/slurmctld.pid ]] && ! no_jobs; then
    timeout 5 "${inside[@]}" scancel --partition=all || true
    wait_until 30 no_jobs || true
  fi
  stop "$dir"/run/n[0-9]*.pid "$dir/run/slurmctld.pid"
  stop "$dir/run/slurmdbd.pid"
  stop "$dir/run/mariadbd.pid" "$dir/run/munged.pid" "$dir/run/network.pid"
  wait_until 10 remove_cgroups
  rm -f "$dir/run/cgroups"
}

case $action in
  up) up "$@" ;;
  run) find_network && exec "${inside[@]}" "$@" ;;
  down) down ;;
  *) echo "usage: $0 up|run|down DIR ..." >&2 && exit 2 ;;
esac
