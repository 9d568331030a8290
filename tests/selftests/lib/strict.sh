# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# The fabric layer's strict mode, and its faults. See tests/strict/.

STRICT_MODULE=/lib/modules/strict/rblk_fabric.ko
STRICT_PARAMETERS=/sys/module/rblk_fabric/parameters

# strict_mode ADAPTER [PARAMETER=VALUE...]: on both hosts, before anything else
# loads a module
strict_mode()
{
	local host

	for host in target "${NODE:-node}"; do
		on "$host" test -e $STRICT_MODULE || skip "needs the module in tests/strict"
		on "$host" insmod $STRICT_MODULE adapter="$1" "${@:2}"
	done
}

# Runs on a host.
strict_if_loaded()
{
	[[ ! -d /sys/module/rblk_fabric || -e /sys/module/rblk_fabric/parameters/adapter ]]
}

# inject HOST FAULT N[,TIMES]: at every Nth chance from now on; 0 is never
inject()
{
	write_file "$1" "$STRICT_PARAMETERS/$2" "$3"
}

# strict_count HOST NAME: a counter, or how often that fault has struck
strict_count()
{
	read_file "$1" "$STRICT_PARAMETERS/$2"
}

# strict_count_is HOST NAME COUNT
strict_count_is()
{
	[[ $(strict_count "$1" "$2") == "$3" ]]
}
