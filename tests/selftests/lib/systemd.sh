# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Guests under systemd, with a lasting /etc/rblk. See tests/lab/prepare-systemd.

# unit_is HOST UNIT STATE
unit_is()
{
	[[ $(on "$1" systemctl is-active "$2" 2>/dev/null) == "$3" ]]
}

# boot_systemd HOST: returns once its services start
boot_systemd()
{
	boot_host "$1"
	wait_until 300 unit_is "$1" basic.target active
}

leave_systemd()
{
	kill_host "$2"
	rm "$LAB_DIR/$2/boot.img"
	boot_host "$2"
}

# under_systemd HOST: reboot it so, until the case ends
under_systemd()
{
	[[ ${LAB_DIR-} ]] || skip "needs the lab"
	kill_host "$1"
	mkfs.ext4 -q -L lab-boot -O ^metadata_csum "$LAB_DIR/$1/boot.img" 16M >/dev/null
	# With the host as its first argument, kill_host would forget this.
	defer leave_systemd -- "$1"
	boot_systemd "$1"
	wait_until 120 unit_is "$1" multi-user.target active
	on "$1" udevadm settle
}

has_stopped()
{
	! guest_running "$1"
}

begin_shutdown()
{
	on "$1" systemctl --no-block --job-mode=replace-irreversibly start reboot.target
}

# await_shutdown HOST [SECONDS]: its console is then in $CASE_DIR/HOST.dmesg
await_shutdown()
{
	wait_until "${2:-120}" has_stopped "$1"
	kill_host "$1"
	grep -q 'reboot: Restarting system' "$LAB_DIR/$1/console" || fail "$1 died instead"
}

# shut_down HOST [SECONDS]: in good order
shut_down()
{
	begin_shutdown "$1"
	await_shutdown "$@"
}

restart()
{
	shut_down "$1"
	boot_systemd "$1"
}

# status_matches HOST REGEX
status_matches()
{
	[[ $(on "$1" rblk status) =~ $2 ]]
}

# await_status HOST REGEX
await_status()
{
	(wait_until 90 status_matches "$@") || fail "the status is: $(on "$1" rblk status)"
}

# with_udev HOST COMMAND...: the agent tells device-mapper that there is none
with_udev()
{
	on "$1" env -u DM_DISABLE_UDEV "${@:2}"
}
