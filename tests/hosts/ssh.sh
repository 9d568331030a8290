# shellcheck shell=bash disable=SC2034 # the tests use these variables
# SPDX-License-Identifier: GPL-2.0
#
# Hosts that are real machines, reached by ssh as root. See hosts.sh, and
# Documentation/dev/testing.rst for the RBLK_* settings.

declare -A SSH_DESTINATION=([target]=${RBLK_TARGET-} [node]=${RBLK_NODE-} [node2]=${RBLK_NODE2-})

declare -A ADDR ADDR2 ADDR6
ADDR=([target]=${RBLK_TARGET_ADDR-} [node]=${RBLK_NODE_ADDR-} [node2]=${RBLK_NODE2_ADDR-})
ADDR2=([target]=${RBLK_TARGET_ADDR2-} [node]=${RBLK_NODE_ADDR2-} [node2]=${RBLK_NODE2_ADDR2-})
ADDR6=([target]=${RBLK_TARGET_ADDR6-} [node]=${RBLK_NODE_ADDR6-} [node2]=${RBLK_NODE2_ADDR6-})
read -ra SCRATCH_DISKS <<<"${RBLK_SCRATCH_DISKS-}"
DEDICATED=0
MAY_BREAK_LINKS=${RBLK_MAY_BREAK_LINKS:-0}
MAY_CUT_POWER=0
SOFT_DRIVER=rxe
SLOWNESS=1

host_run()
{
	local status=0

	# The script goes as input, so the login shell's quoting rules do not matter.
	# shellcheck disable=SC2086 # a command and its options
	timeout --foreground "$2" ${RBLK_SSH:-ssh -o BatchMode=yes} "${SSH_DESTINATION[$1]}" \
		bash -s <<<"export LC_ALL=C; eval ${3@Q} </dev/null" || status=$?
	return $((status == 124 ? 255 : status))
}

# The log is not ours to clear, so its last line is kept as a mark.
host_take_log()
{
	local mark=$RESULTS.$1.mark log

	log=$(on "$1" dmesg) || return
	[[ ! -e $mark ]] || MARK=$(<"$mark") awk '{ line[NR] = $0 }
		!start && $0 == ENVIRON["MARK"] { start = NR }
		END { while (start < NR) print line[++start] }' <<<"$log"
	tail -n 1 <<<"$log" >"$mark"
}

host_known()
{
	[[ ${SSH_DESTINATION[$1]} && ${ADDR[$1]} ]]
}

host_start()
{
	:
}

host_stop()
{
	:
}

hosts_reset()
{
	return 1
}
