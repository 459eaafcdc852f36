#!/usr/bin/env bash
# guest.sh KERNEL COMMAND...: runs a command as root on a kernel as sites have it, with cgroup v2, Yama and
# perf_event_paranoid=3, and ends with its status. KERNEL is an unpacked linux-image package of Debian's.
#
# The guest sees this machine's files, but its writes stay in its own memory, and it has no network. It is emulated
# and so about ten times slower, which finds constants that suit only a fast machine.
set -euo pipefail

kernel=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$work"/initrd/{bin,modules,host,changes,root}
cp "$(command -v busybox)" "$work/initrd/bin"

# In the order in which they need each other. Some kernels have some of them built in.
modules=(virtio_ring virtio virtio_pci_{modern,legacy}_dev virtio_pci virtio_blk netfs fscache 9pnet 9pnet_virtio 9p overlay)
for place in "${!modules[@]}"; do
  find "$kernel" -name "${modules[place]}.ko*" -exec cp {} "$work/initrd/modules/$((place + 10))" \;
done

cat >"$work/initrd/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install /bin
for module in /modules/*; do insmod "$module"; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=524288 host /host
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /root
cp /command /root/guest-command
exec switch_root /root /bin/bash /guest-command
INIT
chmod +x "$work/initrd/init"

cat >"$work/initrd/command" <<'COMMAND'
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/shm /dev/pts
mount -t tmpfs shm /dev/shm
mount -t devpts devpts /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mount --make-rshared /
hostname guest
echo '127.0.0.1 localhost guest' >/etc/hosts
ip link set lo up
sysctl -q kernel.yama.ptrace_scope=1
# The kernel patches its scheduler when the first perf event opens and the last one closes. If another CPU runs that code
# meanwhile, QEMU 7.2 may go on running the patch's breakpoint for ever. So one event stays open, from before that CPU starts.
read -r _ < <(perf stat -e task-clock -o /dev/null sh -c 'echo; exec sleep infinity')
# What systemd would have made for slurmd.
mkdir -p /sys/fs/cgroup/system.slice/guest.service
for group in /sys/fs/cgroup{,/system.slice}; do echo +cpuset +cpu +memory +pids >"$group/cgroup.subtree_control"; done
echo $$ >/sys/fs/cgroup/system.slice/guest.service/cgroup.procs
echo 1 >/sys/devices/system/cpu/cpu1/online
COMMAND
{
  printf 'mkdir -p /lib/modules; ln -s %q/lib/modules/* /lib/modules\n' "$kernel"
  echo 'modprobe fuse; chmod 666 /dev/fuse'
  printf '%q ' "$@"
  # shellcheck disable=SC2016
  printf '\n%s\n' 'echo "guest: status $?"; echo o >/proc/sysrq-trigger; sleep infinity'
} >>"$work/initrd/command"
(cd "$work/initrd" && find . | cpio --create --format=newc --quiet) >"$work/initrd.cpio"

echo "guest: should it stand still, give 'info registers -a' to QEMU's monitor at $work/monitor"
# A slow disk, for the test that swaps.
truncate -s 512M "$work/disk"
qemu-system-x86_64 -nographic -no-reboot -nic none -cpu max -smp 2 -m "${GUEST_MIB:-12288}" \
  -kernel "$kernel"/boot/vmlinuz-* -initrd "$work/initrd.cpio" -append 'console=ttyS0 quiet maxcpus=1 panic=-1 mitigations=off' \
  -monitor "unix:$work/monitor,server,nowait" -drive "file=$work/disk,format=raw,if=virtio,throttling.iops-total=500" \
  -virtfs local,path=/,mount_tag=host,security_model=passthrough,readonly=on,multidevs=remap </dev/null |
  sed -u 's/\r$//' | tee "$work/console"
grep -qx 'guest: status 0' "$work/console"
