# SPDX-License-Identifier: GPL-2.0

Name:		rblk
Version:	0.2.0
Release:	1%{?dist}
Summary:	RDMA block device
License:	GPL-2.0-only
Source0:	rblk-%{version}.tar.gz

BuildRequires:	gcc make pkgconfig libaio-devel
BuildRequires:	pkgconfig(blkid) pkgconfig(inih) pkgconfig(json-c) pkgconfig(libibverbs)
BuildRequires:	pkgconfig(libkeyutils) pkgconfig(libkmod) pkgconfig(libmnl)
BuildRequires:	pkgconfig(libsodium) pkgconfig(libudev) pkgconfig(mount) pkgconfig(smartcols)
BuildRequires:	pkgconfig(uuid) pkgconfig(zlib)

%description
rblk makes a disk on one Linux host appear as a block device on another,
over InfiniBand, RoCE or iWARP.

%package tools
Summary:	RDMA block device: administration tool
Recommends:	rblk-dkms

%description tools
The rblk command, which exports, attaches, watches and diagnoses disks over
RDMA, and the systemd units that bring them back at boot.

%package dkms
Summary:	RDMA block device: source of the kernel modules
BuildArch:	noarch
Requires:	dkms gcc make kernel-devel

%description dkms
DKMS builds these modules for each kernel whose headers are installed. The
storage host and the compute nodes all need them.

%prep
%setup -q

%build
%set_build_flags
%make_build tool

%install
make install-tool install-source DESTDIR=%{buildroot} PREFIX=%{_prefix}
rm -r %{buildroot}%{_datadir}/initramfs-tools

# No unit is restarted, since that would end its exports or volumes.
%post tools
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

# An upgrade removes the old package's modules after the new one's %%post.
%posttrans dkms
dkms install -m rblk -v %{version} || :

%preun dkms
dkms remove -m rblk -v %{version} --all || :

%files tools
%license COPYING
%doc README.md Documentation/admin Documentation/dev Documentation/ABI
%{_prefix}/sbin/rblk
%{_prefix}/lib/systemd/system/rblk-*.service
%{_prefix}/lib/systemd/system-generators/rblk-generator
%dir %{_prefix}/lib/systemd/system/mount.d
%{_prefix}/lib/systemd/system/mount.d/rblk.conf
%{_prefix}/lib/udev/rules.d/*-rblk*.rules
%{_prefix}/lib/dracut/modules.d/90rblk
%{_prefix}/lib/rblk
%dir %{_sysconfdir}/rblk
%{_datadir}/bash-completion/completions/rblk
%{_datadir}/rblk
%{_mandir}/man5/rblk.conf.5*
%{_mandir}/man8/rblk.8*

%files dkms
%license COPYING
%{_usrsrc}/rblk-%{version}
