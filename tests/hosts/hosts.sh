# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The only way by which tests reach the hosts "target", "node" and "node2".
#
# A transport provides:
#
#   host_run HOST TIMEOUT SCRIPT  run bash commands as root
#   host_known HOST               whether there is such a host
#   host_start HOST               make it ready
#   host_stop HOST                it is no longer needed
#   host_take_log HOST            print what its kernel has logged since the last call
#   hosts_reset                   restore the hosts after a failure, if possible
#   ADDR[HOST], ADDR6[HOST]       its addresses on the RDMA network
#   ADDR2[HOST]                   its address on a second one, or empty
#   SCRATCH_DISKS                 the target's disks that tests may overwrite
#   DEDICATED                     1 if nothing but the tests runs on the hosts
#   MAY_BREAK_LINKS               1 if tests may take the RDMA network down
#   SOFT_DRIVER                   rxe or siw: that of the links that they break
#   SLOWNESS                      by how much to multiply their time limits
#   MAY_CUT_POWER                 1 if host_stop pulls the plug, and there are:
#
#   host_pause HOST [queue]       freeze it, and drop its packets or hold up all
#   host_resume HOST              let it run on
#   host_carrier HOST CABLE true|false
#                                 plug in or pull out a cable, so that it notices
#   host_console HOST             print its kernel's warnings, even once it is dead

if [[ ${LAB_DIR-} ]]; then
	# shellcheck source=tests/hosts/lab.sh
	. "$(dirname "${BASH_SOURCE[0]}")/lab.sh"
else
	# shellcheck source=tests/hosts/ssh.sh
	. "$(dirname "${BASH_SOURCE[0]}")/ssh.sh"
fi

# on_sh HOST SCRIPT: run bash commands there, for up to $TIMEOUT seconds.
# Returns their status, or 255 if the host gave none. They get no input, must
# print only text, and must leave nothing running: put the call itself in the
# background instead. Any $RBLK_PRELUDE runs before them.
on_sh()
{
	host_run "$1" $((${TIMEOUT:-120} * SLOWNESS)) "${RBLK_PRELUDE:+$RBLK_PRELUDE; }$2"
}

# on HOST COMMAND [ARGUMENT...]: likewise for one command, whose arguments
# arrive unchanged. If it is a shell function, that one function is sent along
# and runs under `set -e`.
on()
{
	local host=$1 definition=''

	shift
	if declare -F -- "$1" >/dev/null; then
		definition="set -e; $(declare -f "$1")"$'\n'
	fi
	on_sh "$host" "$definition${*@Q}"
}
