#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Unloading is safe at any moment: it is refused, or it cleans up.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

refused_while_in_use()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing")
	start_load "$disk"
	expect_failure "in use" on node rmmod rblk
	expect_failure "in use" on node rmmod rblk_fabric
	expect_failure "in use" on target rmmod rblk_target
	expect_load_unharmed "$disk"

	on node rblk detach data
	expect_failure "in use" on target rmmod rblk_target
}

detaches_unopened_volumes()
{
	export_disk first "$(null_disk)"
	export_disk second "$(null_disk)"
	attach first
	attach second
	attachments_are 2

	on node rmmod rblk rblk_fabric
	expect_no_volumes
	wait_until 5 attachments_are 0
}

initiator_goes_while_reconnecting()
{
	connect_lasting
	suspend_export
	await "$disk" state reconnecting
	TIMEOUT=10 on node rmmod rblk rblk_fabric
	expect_no_volumes
}

# In one command, so that nothing has time to settle
target_goes_under_load()
{
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	start_load "$disk"
	TIMEOUT=20 on_sh target "rmdir $EXPORTS/data && rmmod rblk_target rblk_fabric"
	await "$disk" state reconnecting
	export_lasting "$backing"
	expect_load_unharmed "$disk"
}

# Runs on a host. The last close and the unloading come as close as they can.
detach_and_unload()
{
	echo "data force" >/sys/class/rblk/detach
	until rmmod rblk 2>/dev/null; do :; done
	rmmod rblk_fabric
}

initiator_goes_under_load()
{
	backing=$(scratch_disk)
	disk=$(connect "$backing")
	start_load "$disk"
	TIMEOUT=20 on node detach_and_unload
	expect_load_to_fail 5

	wait_until 5 attachments_are 0
	disk=$(attach data)
	expect_working "$disk" "$backing"
}

# Runs on a host.
attach_repeatedly()
{
	until [[ -e $1/stop ]]; do
		echo "$2" 2>/dev/null >/sys/class/rblk/attach || continue
		echo "data force" >/sys/class/rblk/detach
		: >"$1/attached"
	done
}

# Runs on a host.
export_repeatedly()
{
	local pause

	for pause in 0.5 0.01 0.3 0.03 0.2 0.06 0.1 0.4; do
		modprobe rblk_target
		mkdir "$1"
		echo "$2" >"$1/device"
		echo any >"$1/allow"
		echo 1 >"$1/enable"
		sleep $pause
		rmdir "$1"
		rmmod rblk_target
	done
}

target_goes_during_handshakes()
{
	local attaching

	backing=$(null_disk)
	on node modprobe rblk
	on node attach_repeatedly "$WORK" "${ADDR[target]}/data,connect_timeout=1" &
	attaching=$!
	defer on node touch "$WORK/stop"
	export_disk data "$backing" --key none
	wait_until 20 on node test -e "$WORK/attached"
	on target remove_exports
	on target export_repeatedly "$EXPORTS/data" "$backing"
	on node touch "$WORK/stop"
	wait $attaching

	expect_no_volumes
	disk=$(connect "$backing")
	expect_working "$disk" "$backing"
}

run_cases \
	refused_while_in_use \
	detaches_unopened_volumes \
	initiator_goes_while_reconnecting \
	target_goes_under_load \
	initiator_goes_under_load \
	target_goes_during_handshakes
