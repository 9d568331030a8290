# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The contenders, as run on the hosts through `contend`. On the target,
# NAME_export DISK ADDRESS... offers that disk, and NAME_unexport undoes it. On the
# node, NAME_connect ADDRESS... prints what fio is to use once it has a path to
# each, and NAME_disconnect undoes that.
#
# A real host has NVMe disks and exports of its own, so each touches only what
# bears the name "rblk-bench".

NVMET=/sys/kernel/config/nvmet

# with_key COMMAND...: one that needs no copying between hosts, and guards nothing
with_key()
{
	if [[ ${RBLK_KEY-} == none ]]; then
		"$@" --key none
	else
		"$@" --key <(printf '%064d\n' 0)
	fi
}

rblk_export()
{
	[[ -z ${RBLK_ENCRYPT-} ]] || modprobe -q aesni_intel || true
	with_key rblk export rblk-bench "$1" --allow any --id rblk-bench ${RBLK_ENCRYPT:+--encrypt} >&2
}

# Suspended, so that a node can resume.
rblk_unexport()
{
	rblk unexport --suspend rblk-bench >&2
}

rblk_connect()
{
	local IFS=+ disk state

	[[ -z ${RBLK_ENCRYPT-} ]] || modprobe -q aesni_intel || true
	disk=$(with_key rblk attach "$*/rblk-bench${RBLK_OPTIONS:+,$RBLK_OPTIONS}")
	for state in "/sys/block/${disk##*/}"/device/path*/state; do
		until [[ $(<"$state") == up ]]; do
			sleep 0.1
		done
	done
	echo "$disk"
}

rblk_disconnect()
{
	rblk detach --force rblk-bench >&2
}

# first_load MODULE: in place of this tree's, unless the first release is there
first_load()
{
	if [[ ! -e /run/rblk-bench-first ]]; then
		first_unload
		modinfo -F depends "$FIRST"/*.ko | tr , '\n' | grep -v ^rblk | xargs modprobe -a
		insmod "$FIRST/rblk_fabric.ko"
		touch /run/rblk-bench-first
	fi
	insmod "$FIRST/$1.ko"
}

first_unload()
{
	local module

	for module in rblk rblk_target rblk_fabric; do
		[[ ! -d /sys/module/$module ]] || rmmod $module
	done
	rm -f /run/rblk-bench-first
}

# Under a name of its own, since it need not understand a later state file.
first_export()
{
	first_load rblk_target
	"$FIRST/rblk" export rblk-bench-first "$1" --allow any --id rblk-bench >&2
}

first_unexport()
{
	"$FIRST/rblk" unexport rblk-bench-first >&2
	first_unload
}

first_connect()
{
	first_load rblk
	"$FIRST/rblk" attach "$1/rblk-bench-first"
}

first_disconnect()
{
	"$FIRST/rblk" detach --force rblk-bench-first >&2
	[[ -d /sys/module/rblk_target ]] || first_unload
}

# Its target does not claim the disks that it serves.
nvme_refuse_if_served()
{
	local path ours

	ours=$(lsblk --noheadings --list --output MAJ:MIN "$1"
	       lsblk --noheadings --list --output MAJ:MIN --inverse "$1")
	for path in "$NVMET"/subsystems/*/namespaces/*/device_path; do
		[[ -e $path && -b $(<"$path") ]] || continue
		grep -qwF "$(lsblk --noheadings --nodeps --raw --output MAJ:MIN "$(<"$path")")" <<<"$ours" ||
			continue
		echo "$1 is in use by ${path%/*}" >&2
		return 1
	done
}

nvme_export()
{
	local subsystem=$NVMET/subsystems/rblk-bench address port number=7340

	modprobe nvmet_rdma
	mkdir -p "$subsystem/namespaces/1"
	echo 1 >"$subsystem/attr_allow_any_host"
	# A host drops a disk that comes back under other names.
	echo rblk-bench >"$subsystem/attr_serial"
	echo 00000000-0000-4000-8000-000000000001 >"$subsystem/namespaces/1/device_uuid"
	echo "$1" >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
	for address in "${@:2}"; do
		port=$NVMET/ports/$((++number))
		mkdir "$port"
		echo rdma >"$port/addr_trtype"
		echo ipv4 >"$port/addr_adrfam"
		echo "$address" >"$port/addr_traddr"
		echo 7341 >"$port/addr_trsvcid"
		[[ -z ${NVME_INLINE-} ]] || echo "$NVME_INLINE" >"$port/param_inline_data_size"
		[[ -z $NVME_QUEUE_SIZE || ! -e $port/param_max_queue_size ]] ||
			echo "$NVME_QUEUE_SIZE" >"$port/param_max_queue_size"
	done
	# The first address comes last, so that it is back only as this returns.
	while ((number > 7340)); do
		ln -s "$subsystem" "$NVMET/ports/$((number--))/subsystems/rblk-bench"
	done
}

nvme_unexport()
{
	local port

	for port in "$NVMET"/ports/734[12]; do
		[[ -d $port && $(<"$port/addr_trsvcid") == 7341 ]] || continue
		rm -f "$port/subsystems/rblk-bench"
		rmdir "$port"
	done
	rmdir "$NVMET"/subsystems/rblk-bench{/namespaces/1,}
}

# nvme_ours CLASS: prints our folders in it
nvme_ours()
{
	grep -lsx rblk-bench "/sys/class/$1"/*/subsysnqn </dev/null | xargs -r dirname
}

nvme_connect()
{
	local address controller namespace subsystem
	local options=${NVME_TIMERS-}${NVME_QUEUE_SIZE:+,queue_size=$NVME_QUEUE_SIZE}

	modprobe nvme_rdma "register_always=${NVME_REGISTER:-Y}"
	if [[ $(</sys/module/nvme_rdma/parameters/register_always) != "${NVME_REGISTER:-Y}" ]]; then
		echo "nvme_rdma is in use, with another register_always" >&2
		return 1
	fi
	for address; do
		echo "transport=rdma,traddr=$address,trsvcid=7341,nqn=rblk-bench$options" >/dev/nvme-fabrics
	done
	# Each path's namespace is found after its connection returns.
	for controller in $(nvme_ours nvme); do
		until namespace=$(compgen -G "$controller/nvme*n1") && [[ -e $namespace/queue/scheduler ]]; do
			sleep 0.1
		done
		# With one CPU the default is mq-deadline.
		echo none >"$namespace/queue/scheduler"
	done
	if [[ ${namespace##*/} == nvme*c* ]]; then
		subsystem=$(nvme_ours nvme-subsystem)
		# By default one path carries everything, and the other may fail unnoticed.
		(($# == 1)) || echo round-robin >"$subsystem/iopolicy"
		namespace=$subsystem/nvme${subsystem##*subsys}n1
	fi
	until [[ -b /dev/${namespace##*/} ]]; do
		sleep 0.1
	done
	echo "/dev/${namespace##*/}"
}

nvme_disconnect()
{
	local controller

	for controller in $(nvme_ours nvme); do
		echo 1 >"$controller/delete_controller"
	done
	while [[ $(nvme_ours nvme-subsystem) ]]; do
		sleep 0.1
	done
	# For the next register_always. It would take the host's own controllers with it.
	grep -qsx rdma /sys/class/nvme/*/transport || rmmod nvme_rdma 2>/dev/null || true
}

crypt_export()
{
	nvme_export "$@"
}

crypt_unexport()
{
	nvme_unexport
}

# dm-crypt over NVMe, with the cipher that cryptsetup chooses
crypt_connect()
{
	local disk

	disk=$(nvme_connect "$@")
	modprobe -q aesni_intel || true
	modprobe dm_crypt
	dmsetup create --noudevsync rblk-bench --table \
		"0 $(blockdev --getsz "$disk") crypt aes-xts-plain64 $(printf '%064d' 1 2) 0 $disk 0 ${CRYPT_OPTIONS-}"
	echo "/dev/$(dmsetup info --columns --noheadings --options blkdevname rblk-bench)"
}

crypt_disconnect()
{
	dmsetup remove --noudevsync --retry rblk-bench
	nvme_disconnect
}

rnbd_load_core()
{
	modprobe rdma_cm
	[[ -d /sys/module/rtrs_core ]] || insmod "$RNBD/rtrs/rtrs-core.ko"
}

rnbd_export()
{
	rnbd_load_core
	insmod "$RNBD/rtrs/rtrs-server.ko" "always_invalidate=${RNBD_INVALIDATE:-Y}"
	mkdir /run/rnbd
	ln -s "$1" /run/rnbd/disk
	insmod "$RNBD/rnbd/rnbd-server.ko" dev_search_path=/run/rnbd
}

rnbd_unexport()
{
	rmmod rnbd_server rtrs_server
	rm -r /run/rnbd
}

rnbd_connect()
{
	rnbd_load_core
	insmod "$RNBD/rtrs/rtrs-client.ko"
	insmod "$RNBD/rnbd/rnbd-client.ko"
	echo "sessname=rblk-bench path=ip:$1 device_path=disk" >/sys/class/rnbd-client/ctl/map_device
	echo none >/sys/block/rnbd0/queue/scheduler
	echo /dev/rnbd0
}

rnbd_disconnect()
{
	echo normal >/sys/block/rnbd0/rnbd/unmap_device
	rmmod rnbd_client rtrs_client
}

# It serves a file in tmpfs, and so copies what the others do not. With $NFS_ON_DISK, it
# serves the file system that is on the disk.
nfs_export()
{
	tar -C "$NFS" --exclude=./usr/share -c . | tar -C / -x --keep-directory-symlink
	modprobe -a nfsd rpcrdma
	if [[ $NFS_ON_DISK ]]; then
		mount --mkdir "$1" /run/nfs-export
	else
		mount --mkdir -t tmpfs tmpfs /run/nfs-export
		fallocate --length 128M /run/nfs-export/file
	fi
	mount -t nfsd nfsd /proc/fs/nfsd
	touch /etc/exports /var/lib/nfs/etab
	exportfs -o rw,insecure,no_root_squash,fsid=0 '*:/run/nfs-export'
	setsid --fork rpc.mountd --foreground --no-nfs-version 3 &>/run/mountd.log
	rpc.nfsd --no-nfs-version 3 --grace-time 10 --rdma=20049 8
}

nfs_unexport()
{
	rpc.nfsd 0
	exportfs -ua
}

nfs_connect()
{
	modprobe -a nfsv4 rpcrdma
	mount --mkdir --internal-only -t nfs4 -o "vers=4.2,proto=rdma,port=20049,addr=$1" "$1:/" /run/nfs
	echo /run/nfs/file
}

nfs_disconnect()
{
	umount /run/nfs
}

local_export()
{
	echo "$1" >/run/rblk-bench-disk
}

local_unexport()
{
	rm /run/rblk-bench-disk
}

local_connect()
{
	cat /run/rblk-bench-disk
}

local_disconnect()
{
	:
}
