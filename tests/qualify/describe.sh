# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What the report says of a host. This runs there, and names each thing that it prints, so
# that no secret can come along.

# quote COMMAND...: and what it prints, whether or not it fails
quote()
{
	printf '\n# %s\n' "$*"
	"$@" 2>&1 || true
}

# values FILE...: of those that exist
values()
{
	grep --no-messages --with-filename . "$@" || true
}

describe_adapters()
{
	local adapter

	for adapter in /sys/class/infiniband/*; do
		printf '\n# %s\n' "$adapter"
		cd "$adapter" || continue
		[[ ! -e device/driver ]] || echo "driver:$(basename "$(readlink device/driver)")"
		values device/driver/module/version fw_ver hca_type board_id hw_rev node_type \
			device/{vendor,device,numa_node,current_link_speed,current_link_width} \
			device/iommu_group/type ports/*/{link_layer,state,rate}
	done
}

describe_host()
{
	local module

	uname --nodename --kernel-release --kernel-version --machine
	sed -n 's/^PRETTY_NAME=//p' /etc/os-release
	echo "$(nproc) CPUs$(grep -m 1 -o ': .*' <(grep '^model name' /proc/cpuinfo))"
	grep MemTotal /proc/meminfo
	echo "Pages of $(getconf PAGESIZE) bytes"
	grep -oE '\b(\w*iommu[a-z.]*|swiotlb|mitigations)=[^ ]*' /proc/cmdline
	rblk --version
	fio --version
	for module in rblk_fabric ib_core; do
		modinfo $module | grep -E '^(filename|version|srcversion):'
	done
	describe_adapters
	quote rdma link show
	quote rblk doctor
}

# describe_disk DISK
describe_disk()
{
	quote lsblk --nodeps --output NAME,MODEL,SIZE,ROTA,LOG-SEC,PHY-SEC,TRAN "$1"
}

# The adapters' counters that are not 0
describe_counters()
{
	cd /sys/class/infiniband || return
	values ./*/hw_counters/* ./*/ports/*/{,hw_}counters/* | grep -v ':0$' || true
}
