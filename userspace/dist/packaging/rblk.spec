# SPDX-License-Identifier: GPL-2.0

Name:		rblk
Version:	0.2.0
Release:	1%{?dist}
Summary:	RDMA block device
License:	GPL-2.0-only
Source0:	rblk-%{version}.tar.gz

BuildRequires:	gcc make pkgconfig inih-devel keyutils-libs-devel libaio-devel
BuildRequires:	pkgconfig(blkid) pkgconfig(json-c) pkgconfig(libibverbs) pkgconfig(libkmod)
BuildRequires:	pkgconfig(libmnl) pkgconfig(libsodium) pkgconfig(libudev) pkgconfig(mount)
BuildRequires:	pkgconfig(smartcols) pkgconfig(uuid) pkgconfig(zlib)

%description
rblk makes a disk on one Linux host appear as a block device on another,
over InfiniBand, RoCE or iWARP.

%package tools
Summary:	RDMA block device: administration tool
Recommends:	rblk-dkms
Suggests:	lvm2 e2fsprogs

%description tools
The rblk command, which exports, attaches, watches and diagnoses disks over
RDMA, and the systemd units that bring them back at boot.

%package dkms
Summary:	RDMA block device: source of the kernel modules
BuildArch:	noarch
Requires:	dkms gcc make elfutils-libelf-devel
Requires(preun):	dkms
# Headers of some kernel, and of each flavour that is installed
Requires:	kernel-devel-uname-r
Requires:	(kernel-devel if kernel-core)
Requires:	(kernel-64k-devel if kernel-64k-core)
Requires:	(kernel-rt-devel if kernel-rt-core)

%description dkms
DKMS builds these modules for each kernel whose headers are installed. The
storage host and the compute nodes all need them.

%prep
%setup -q

%build
%set_build_flags
%make_build tool

%install
# rpmbuild keeps the debugging information that it strips.
make install-tool install-source DESTDIR=%{buildroot} PREFIX=%{_prefix} STRIP=true
rm -r %{buildroot}%{_datadir}/initramfs-tools

# No other unit is restarted, since that would end its exports or volumes.
%post tools
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart rblk-monitor.service
fi

# An upgrade removes the old package's modules after the new one's %%post.
# The running kernel must get them. Another is passed over if it has no headers,
# or if it is too old, for which DKMS exits with 77.
%posttrans dkms
status=0
for folder in /lib/modules/*; do
	kernel=${folder##*/}
	[ -e "$folder/build" ] || [ "$kernel" = "$(uname -r)" ] || continue
	dkms install -m rblk -v %{version} -k "$kernel" && continue
	[ $? = 77 ] && [ "$kernel" != "$(uname -r)" ] && continue
	echo "rblk has no modules for Linux $kernel. Mend what DKMS reports above, and run:" >&2
	echo "dkms install rblk/%{version} -k $kernel" >&2
	status=1
done
exit $status

%preun dkms
[ -z "$(dkms status -m rblk -v %{version})" ] || dkms remove -m rblk -v %{version} --all

%files tools
%license COPYING
%doc README.md CHANGELOG.md COPYING Documentation
%{_prefix}/sbin/rblk
%{_prefix}/sbin/fence_rblk
%{_prefix}/lib/systemd/system/rblk-*.service
%{_prefix}/lib/systemd/system/multi-user.target.wants/rblk-leftovers.service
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
%{_mandir}/man8/fence_rblk.8*

%files dkms
%license COPYING
%{_usrsrc}/rblk-%{version}
