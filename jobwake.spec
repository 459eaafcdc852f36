# Builds jobwake against the Slurm that is installed. From a checkout:
#
#   git archive --prefix=jobwake-0.1.0/ -o jobwake-0.1.0.tar.gz HEAD && rpmbuild -tb jobwake-0.1.0.tar.gz
#
# --define 'slurm_prefix /opt/slurm' takes a Slurm that is no package, and --define 'cmake_options ...' goes to CMake.

%global slurm_include %{?slurm_prefix}%{!?slurm_prefix:/usr}/include
%global slurm_number %(sed -n 's/^#define SLURM_VERSION_NUMBER *//p' %{slurm_include}/slurm/slurm_version.h 2>/dev/null)
%global slurm_release %(number=$((%{slurm_number} + 0)); printf '%%d.%%02d' $((number / 65536)) $((number / 256 %% 256)))
%global debug_package %{nil}

Name: jobwake
Version: 0.1.0
Release: 1.slurm%{slurm_release}%{?dist}
Summary: Shows where Slurm jobs spend their time, and why they die
License: GPL-3.0-or-later
Source0: jobwake-%{version}.tar.gz
ExclusiveArch: x86_64

BuildRequires: cmake >= 3.22, make, pkgconfig, elfutils-devel, libseccomp-devel, libzstd-devel, lz4-devel, pcre2-devel
BuildRequires: xxhash-devel, zlib-devel, cli11-devel, fmt-devel, json-devel, protozero-devel, tomlplusplus-devel
%if 0%{?rhel} == 8
BuildRequires: gcc-toolset-13-gcc-c++, gcc-toolset-13-binutils-devel
%else
BuildRequires: gcc-c++ >= 11, libstdc++-static, binutils-devel
%endif
%{!?slurm_prefix:BuildRequires: slurm-devel}

%description
A SPANK plugin for Slurm %{slurm_release} that records call paths, and their analyzer.

%prep
%setup -q

%build
%if 0%{?rhel} == 8
. /opt/rh/gcc-toolset-13/enable
%endif
# The system's hardening flags would make the rank library import functions, which it must not.
unset CFLAGS CXXFLAGS LDFLAGS
cmake -S . -B build -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr -DSLURM_INCLUDE_DIR=%{slurm_include} %{?cmake_options}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build --strip

%files
/usr/bin/jobwake
/usr/lib/jobwake
/usr/share/bash-completion/completions/jobwake
/usr/share/jobwake
/usr/share/zsh/*/_jobwake
%doc /usr/share/doc/jobwake
%doc /usr/share/man/man?/*
