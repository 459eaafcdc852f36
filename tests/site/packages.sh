#!/usr/bin/env bash
# packages.sh PACKAGES SYSROOT: installs the .deb and the .rpm, each in a root that has only SYSROOT's glibc 2.28, and
# runs jobs from there. Then does the same on this machine's libraries with a package that it builds from the RPM spec.
set -euo pipefail

packages=$(realpath "$1")
sysroot=$(realpath "$2")
source=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d /tmp/jobwake-packages.XXXXXX)
trap '"$source/tests/cluster.sh" down "$work/cluster"; rm -rf "$work"' EXIT
cd "$work"
chmod 755 .
PATH=$PATH:/usr/sbin:/sbin

fail() { echo "packages.sh: $*" >&2 && exit 1; }

# expect PATTERN COMMAND...
expect() {
  local output
  output=$("${@:2}" 2>&1) || true
  grep -qE "$1" <<<"$output" || fail "'${*:2}' does not say '$1':"$'\n'"$output"
}

make_root() {
  mkdir -p "$1"/{bin,dev,lib64,proc,root,tmp,var/tmp}
  cp -L "$sysroot"/lib64/{ld-linux-x86-64.so.2,libc.so.6,libdl.so.2,libm.so.6,libpthread.so.0,librt.so.1} "$1/lib64"
  cp "$(command -v busybox)" "$1/bin/sh"
  cp crashes "$1/bin"
}

# inside ROOT COMMAND...
inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -ec 'for tree in dev proc; do mount --rbind /$tree "$0/$tree"; done
    exec env -i HOME=/root PATH=/usr/bin:/bin "$(command -v chroot)" "$0" "$@"' "$@"
}

check_symbol_versions() {
  local newest
  newest=$(find "$1"/usr/{bin,lib} -type f -exec readelf --version-info {} + 2>/dev/null | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1) || true
  [[ -n $newest && $(printf '%s\n' "$newest" GLIBC_2.28 | sort -V | tail -n 1) == GLIBC_2.28 ]] || fail "$1 needs '$newest'"
  ! readelf --dynamic "$1"/usr/{bin/*,lib/jobwake/*.so,lib/jobwake/carried/*} | grep -E 'PATH.*(\[|:)/' || fail "$1 names a directory of its build"
  echo "$1: needs $newest"
}

run_on_old_glibc() {
  expect 'version 2\.28' inside "$1" /lib64/libc.so.6
  expect 'SIGSEGV .* in segv' inside "$1" jobwake run -- crashes
  expect 'in segv \(crashes.c:1\)' inside "$1" jobwake diagnose last
  expect '1 profiled job' inside "$1" jobwake nightly --date today
  echo "$1: ran a job on glibc 2.28"
}

run_under_slurm() {
  local cluster=$source/tests/cluster.sh
  mkdir "$1/usr/etc"
  printf '[store]\npath = "%s"\nspool = "%s"\n' "$work/$1/store" "$work/$1/spool" >"$1/usr/etc/jobwake.toml"
  "$1/usr/bin/jobwake" setup-store "$1/store" --group root >/dev/null
  "$cluster" up cluster "required $work/$1/usr/lib/jobwake/spank_jobwake.so"
  expect 'SIGSEGV .* in segv \(crashes.c:1\)' "$cluster" run cluster srun -N2 --profile-calls ./crashes
  expect '2 of 2 ranks recorded' "$cluster" run cluster "$1/usr/bin/jobwake" report last
  "$cluster" down cluster
  rm -r cluster
  echo "$1: ran a job under Slurm"
}

build_from_spec() {
  local version
  version=$(sed -n 's/^Version: //p' "$source/jobwake.spec")
  git -C "$source" ls-files -z | tar -czf "jobwake-$version.tar.gz" -C "$source" --transform "s,^,jobwake-$version/," --null -T -
  # This machine's RPM database knows none of its packages.
  rpmbuild --quiet --nodeps --define "_topdir $work/rpmbuild" --define 'cmake_options -DJOBWAKE_OPTIMIZE=-O0' \
    -tb "jobwake-$version.tar.gz" &>rpmbuild.log || fail "$(tail rpmbuild.log)"
}

printf 'void segv(int* place) { *place = 1; }\nint main(void) { segv(0); }\n' >crashes.c
"$sysroot/../../bin/x86_64-conda-linux-gnu-gcc" -g -Wl,--build-id -o crashes crashes.c

# The databases of these roots do not know their glibc, which is the packages' only dependency.
make_root deb
mkdir -p deb/var/lib/dpkg/{info,updates}
dpkg --root=deb --log=dpkg.log --force-depends --install "$packages"/*.deb &>/dev/null
expect 'install ok installed' dpkg --root=deb --status jobwake
make_root rpm
rpm --root="$work/rpm" --nodeps --install "$packages"/*.rpm 2>/dev/null
expect '^jobwake-' rpm --root="$work/rpm" --query jobwake
for root in deb rpm; do
  check_symbol_versions $root
  run_on_old_glibc $root
  run_under_slurm $root
done

build_from_spec
rpm --root="$work/spec" --nodeps --install rpmbuild/RPMS/x86_64/jobwake-*.slurm[0-9][0-9].[01][0-9].*rpm 2>/dev/null
run_under_slurm spec
