# shellcheck shell=bash disable=SC2034 # the tests use these variables
# SPDX-License-Identifier: GPL-2.0
#
# Hosts that are guests of tests/lab/run. See hosts.sh.

# shellcheck source=tests/lab/guest.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lab/guest.sh"

declare -A ADDR ADDR2 ADDR6
for guest in "${!GUEST_NUMBER[@]}"; do
	ADDR[$guest]=192.0.2.${GUEST_NUMBER[$guest]}
	ADDR2[$guest]=''
	((LAB_CABLES < 2)) || ADDR2[$guest]=198.51.100.${GUEST_NUMBER[$guest]}
	ADDR6[$guest]=2001:db8::${GUEST_NUMBER[$guest]}
done
SCRATCH_DISKS=()
for ((n = 0; n < LAB_DISKS; n++)); do
	SCRATCH_DISKS+=("/dev/nvme${n}n1")
done
[[ -z ${RBLK_SCRATCH_DISKS-} ]] || read -ra SCRATCH_DISKS <<<"$RBLK_SCRATCH_DISKS"
DEDICATED=1
MAY_BREAK_LINKS=1
MAY_CUT_POWER=1
SOFT_DRIVER=${LAB_DRIVER:-rxe}
SLOWNESS=1
[[ $LAB_KERNEL != debug ]] || SLOWNESS=5
unset guest n

host_run()
{
	guest_run "$@"
}

host_take_log()
{
	on "$1" dmesg --read-clear
}

host_known()
{
	[[ -v GUEST_NUMBER[$1] ]]
}

host_start()
{
	guest_running "$1" || guests_boot "$1"
}

host_stop()
{
	guest_kill "$1"
}

# The whole switch would wait for a guest that does not read its packets.
host_pause()
{
	[[ ${2-} == queue ]] || switch_ports "$1" false
	qemu_command "$1" stop
}

host_resume()
{
	qemu_command "$1" cont
	switch_ports "$1" true
}

host_carrier()
{
	qemu_command "$1" set_link "\"name\": \"net$2\", \"up\": $3"
}

host_console()
{
	sed '0,/^agent: ready/d' "$LAB_DIR/$1/console"
}

hosts_reset()
{
	guest_kill node2
	guest_kill target
	rm -f "$LAB_DIR/target/state.img"
	guests_boot target node
}
