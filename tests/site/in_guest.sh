#!/usr/bin/env bash
# in_guest.sh BUILD_ROOT FILTER: what ./dev test-site runs inside tests/guest.sh. It serves NFS on the loopback, runs
# the system tests that the filter names, and with OnNfs among them the store's own tests on NFS.
set -euo pipefail

build=$1
filter=$2
export AS_A_SITE=1 GTEST_COLOR=no

# mount_nfs EXPORT DIRECTORY: each mount has a cache of its own, as another machine would.
mount_nfs() {
  mkdir -p "$2"
  mount -t nfs4 -o vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1,nosharecache "127.0.0.1:$1" "$2"
}

start_nfs() {
  local tools=$build/nfs/usr/sbin share
  modprobe -a nfsd nfsv4
  mount -t nfsd nfsd /proc/fs/nfsd
  mkdir -p /var/lib/nfs/v4recovery /srv/nfs
  touch /var/lib/nfs/{etab,rmtab}
  mount -t tmpfs exports /srv/nfs
  for share in trusting squashing; do mount --mkdir -t tmpfs $share /srv/nfs/$share; done
  "$tools/exportfs" -i -o ro,fsid=0,no_subtree_check 127.0.0.1:/srv/nfs
  "$tools/exportfs" -i -o rw,fsid=1,no_subtree_check,no_root_squash 127.0.0.1:/srv/nfs/trusting
  "$tools/exportfs" -i -o rw,fsid=2,no_subtree_check,root_squash 127.0.0.1:/srv/nfs/squashing
  "$tools/rpc.mountd" --no-nfs-version 3
  "$tools/rpc.nfsd" --no-nfs-version 3 --grace-time 10 4
  mount_nfs /trusting /mnt/nfs
  mount_nfs /squashing /mnt/nfs-of-nodes
  mount_nfs /squashing /mnt/nfs-of-login
}

status=0
start_nfs
"$build/dev/tests/system_tests" "--gtest_filter=$filter" || status=1
if [[ $filter == *OnNfs* ]]; then
  export SCRATCH_ROOT=/mnt/nfs
  "$build/dev/tests/unit/unit_tests" --gtest_filter='Store.*' || status=1
  "$build/dev/tests/system_tests" --gtest_filter='Prune.*:UpkeepRace.*:OwnFiles.*:*SpoolThatIsEmptied:DebugFiles.ThatUnpack*' || status=1
fi
exit $status
