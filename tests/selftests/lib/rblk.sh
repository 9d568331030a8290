# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Exports and volumes. Helpers act on the host "node", or on $NODE if it is set.

# shellcheck disable=SC2034 # for the tests
EXPORTS=/sys/kernel/config/rblk/exports
CLUSTER_KEY=/etc/rblk/cluster.key

# read_file HOST PATH
read_file()
{
	on_sh "$1" "text=\$(<${2@Q}) && echo \"\$text\""
}

# write_file HOST PATH TEXT
write_file()
{
	on_sh "$1" "echo ${3@Q} >${2@Q}"
}

# file_is HOST PATH TEXT
file_is()
{
	[[ $(read_file "$1" "$2") == "$3" ]]
}

# Runs on a host.
remove_exports()
{
	local path

	for path in /sys/kernel/config/rblk/{pools,exports}/*/; do
		[[ ! -d $path ]] || rmdir "$path"
	done
}

# Runs on a host.
remove_volumes()
{
	local path

	for path in /sys/class/rblk/volume*/name; do
		[[ ! -e $path ]] || echo "$(<"$path") force" >/sys/class/rblk/detach
	done
}

# As udev does on a real host
load_aes_ni()
{
	local host

	for host in target "${NODE:-node}"; do
		on_sh "$host" '[[ -d /sys/module/aesni_intel ]] || modprobe -q aesni_intel || true'
	done
}

# Before Linux 6.0, direct I/O takes no buffer that starts within a sector.
takes_odd_buffers()
{
	on node test -e "/sys/block/${1##*/}/queue/dma_alignment"
}

# export_disk NAME DEVICE [OPTION...]: by default, to any host
export_disk()
{
	[[ " $* " == *" --allow"[\ =]* ]] || set -- "$@" --allow any
	[[ ${VARIANT-} != encrypt || " $* " == *" --key none "* ]] || set -- "$@" --encrypt
	[[ " $* " != *" --encrypt "* ]] || load_aes_ni
	defer on target remove_exports
	on target rblk export "$@" >&2
}

# attach NAME[,OPTION...] [FLAG...]: prints the volume's disk
attach()
{
	attach_spec "${ADDR[target]}/$1" "${@:2}"
}

# attach_spec SPEC [FLAG...]: prints the volume's disk
attach_spec()
{
	defer on "${NODE:-node}" remove_volumes
	on "${NODE:-node}" rblk attach "$@"
}

# connect DEVICE [OPTIONS]: export it as "data", attach that, and print the disk
connect()
{
	export_disk data "$1"
	attach "data${2:+,$2}"
}

# connect_keyless DEVICE [OPTIONS]: likewise, for an export that needs no key
connect_keyless()
{
	export_disk data "$1" --key none
	attach "data${2:+,$2}" --key none
}

# without_cluster_key HOST: until the case ends
without_cluster_key()
{
	on "$1" mv $CLUSTER_KEY $CLUSTER_KEY.saved
	defer on "$1" mv -T $CLUSTER_KEY.saved $CLUSTER_KEY
}

# expect_attach_error SPEC ERROR: the kernel refuses it, with that errno's text.
# No key is offered.
expect_attach_error()
{
	on_sh "${NODE:-node}" '[[ -d /sys/class/rblk ]] || modprobe rblk'
	expect_failure "$2" write_file "${NODE:-node}" /sys/class/rblk/attach "$1"
}

# volume_file DISK FILE: a file in the volume's sysfs folder
volume_file()
{
	read_file "${NODE:-node}" "/sys/block/${1##*/}/device/$2"
}

# queue_file HOST DISK FILE: one of the block layer's limits
queue_file()
{
	read_file "$1" "/sys/block/${2##*/}/queue/$3"
}

# count_paths HOST GLOB
count_paths()
{
	on_sh "$1" "shopt -s nullglob; set -- $2; echo \$#"
}

# attachments_are COUNT: on the target
attachments_are()
{
	[[ $(count_paths target '/sys/class/rblk_target/attachment*') == "$1" ]]
}

expect_no_volumes()
{
	expect_eq "the number of volumes and disks" \
		"$(count_paths "${NODE:-node}" '/sys/class/rblk/volume* /sys/block/rblk*')" 0
}
