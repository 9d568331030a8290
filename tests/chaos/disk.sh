# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The target's disk, which can stall writes, lose its cache, and be pulled. From the
# top: an NVMe namespace on a loop controller, since device-mapper lets nothing that
# is open be removed; and then the stack of stack_fickle_disk.

NVMET=/sys/kernel/config/nvmet
DISK_UUID=00000000-0000-4000-8000-0000000c4a05

# Runs on a host. make_subsystem NVMET DEVICE UUID
make_subsystem()
{
	local subsystem=$1/subsystems/chaos transport=loop

	# Debian's 6.1 has no loop controller, so there it is TCP within the guest.
	modprobe --quiet nvme-loop || transport=tcp
	[[ $transport == loop ]] || modprobe --all nvme-tcp nvmet-tcp
	mkdir -p "$subsystem/namespaces/1" "$1/ports/1"
	echo 1 >"$subsystem/attr_allow_any_host"
	echo "$2" >"$subsystem/namespaces/1/device_path"
	echo "$3" >"$subsystem/namespaces/1/device_uuid"
	echo 1 >"$subsystem/namespaces/1/enable"
	echo $transport >"$1/ports/1/addr_trtype"
	echo ipv4 >"$1/ports/1/addr_adrfam"
	echo 127.0.0.1 >"$1/ports/1/addr_traddr"
	echo 4420 >"$1/ports/1/addr_trsvcid"
	ln -s "$subsystem" "$1/ports/1/subsystems/chaos"
}

# Runs on a host. add_controller NVMET UUID: prints its disk
add_controller()
{
	local path wwid port=$1/ports/1 where=transport=loop

	grep -q loop "$port/addr_trtype" ||
		where=transport=tcp,traddr=$(<"$port/addr_traddr"),trsvcid=$(<"$port/addr_trsvcid")
	# An emulated guest can be too slow for keep-alives.
	echo "$where,nqn=chaos,keep_alive_tmo=0" >/dev/nvme-fabrics
	for _ in {1..100}; do
		for path in /sys/block/nvme*; do
			[[ -b /dev/${path##*/} ]] && read -r wwid <"$path/wwid" &&
				[[ $wwid == "uuid.$2" ]] && echo "/dev/${path##*/}" && return
		done
		sleep 0.1
	done
	return 1
}

# Runs on a host.
delete_controller()
{
	local path name

	for path in /sys/class/nvme/nvme*; do
		read -r name <"$path/subsysnqn"
		[[ $name != chaos ]] || echo 1 >"$path/delete_controller"
	done
}

# Sets $backing, which need not be the name that it had.
plug_disk()
{
	# shellcheck disable=SC2034 # for the caller
	backing=$(on target add_controller $NVMET $DISK_UUID)
}

# stack_disks [keep]: sets $backing
stack_disks()
{
	stack_fickle_disk "$@"
	on target make_subsystem $NVMET "$backing" $DISK_UUID
	defer on_sh target "cd $NVMET && rm ports/1/subsystems/chaos &&
			    rmdir ports/1 subsystems/chaos{/namespaces/1,}"
	defer on target delete_controller
	plug_disk
}

pull_disk()
{
	TIMEOUT=$HANG_LIMIT on target delete_controller
	drop_fickle_cache
}
