# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Run scripts in a guest, through its agent. Each of the guest's channels is a
# pair of FIFOs that carries one script at a time.

CHANNELS=8

# process_running PID_FILE
process_running()
{
	local pid state

	# The folder tells our process from a stranger that has inherited its id.
	{ read -r pid <"$1" && read -r _ _ state _ <"/proc/$pid/stat"; } 2>/dev/null &&
		[[ $state != Z && /proc/$pid/cwd -ef ${1%/*} ]]
}

guest_running()
{
	process_running "$LAB_DIR/$1/pid"
}

# Copy from standard input up to the token, and leave what follows it in $tail.
# Uses guest_run's variables.
channel_relay()
{
	local line='' part

	while :; do
		if ! IFS= read -r -t 1 part; then
			line+=$part
			if ! guest_running "$guest" || [[ $(<"$LAB_DIR/$guest/pid") != "$qemu" ]]; then
				say "$guest has died; see $LAB_DIR/$guest/console"
				return 1
			fi
		else
			line+=$part
			if [[ $line == *"$token "* ]]; then
				printf '%s' "${line%%"$token "*}"
				tail=${line##*"$token "}
				return 0
			fi
			printf '%s\n' "$line"
			line=''
		fi
		if ((SECONDS > deadline)); then
			say "$guest did not finish in $timeout s: ${script##*$'\n'}"
			return 1
		fi
	done
}

# guest_run GUEST TIMEOUT SCRIPT: returns the script's status, or 255 if the
# guest gave none. Output must be text, and there is no input.
guest_run()
(
	guest=$1 timeout=$2 script=$3
	token=$'\036'$BASHPID.$RANDOM deadline=$((SECONDS + timeout))
	LC_ALL=C
	started=${EPOCHREALTIME/./}
	# Leaving in the middle of a reply would cost the channel.
	trap '' PIPE

	if ! guest_running "$guest"; then
		say "$guest is not running"
		exit 255
	fi
	# Tells this boot from the next
	qemu=$(<"$LAB_DIR/$guest/pid")
	# A script that never ends keeps its channel until the guest restarts.
	for ((n = 0; n < CHANNELS; n++)); do
		channel=$LAB_DIR/$guest/channel$n
		(set -C; : >"$channel.busy") 2>/dev/null && break
	done
	if ((n == CHANNELS)); then
		say "all $CHANNELS channels to $guest are busy"
		exit 255
	fi

	exec <>"$channel.out"
	printf '%s %d\n%s' "$token" "${#script}" "$script" 1<>"$channel.in"
	channel_relay || exit 255
	status=$tail
	channel_relay >&2 || exit 255
	rm "$channel.busy"
	[[ -z ${LAB_TRACE-} ]] ||
		echo "$(((${EPOCHREALTIME/./} - started) / 1000)) $guest ${script##*$'\n'}" >>"$LAB_TRACE"
	exit "$status"
)
