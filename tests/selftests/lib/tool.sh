# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the tool, and judge its exit status and each of its outputs. Only the
# tests of the tool source this.

# Runs on a host. Prints: the exit status and the seconds taken; whether the
# exports and volumes changed; standard output; a line "stderr:"; standard error.
observe()
{
	local folder=$1 before after started status=0

	snapshot()
	{
		[[ -d /sys/module/rblk_fabric ]] || return 0
		grep -sr '' /sys/kernel/config/rblk /sys/class/rblk_target/*/uuid --exclude=error \
			/sys/class/rblk/volume*/{uuid,state,no_path,cache_loss,path*/address} || true
	}

	shift
	before=$(snapshot)
	started=$SECONDS
	"$@" >"$folder/stdout" 2>"$folder/stderr" || status=$?
	echo "$status $((SECONDS - started))"
	after=$(snapshot)
	[[ $before == "$after" ]] && echo unchanged || echo changed
	printf '%s\nstderr:\n%s\n' "$(<"$folder/stdout")" "$(<"$folder/stderr")"
}

# run_tool HOST ARGUMENT...: sets status, seconds, effect, stdout and stderr.
# The array WRAPPER, if set, is a command to run the tool under.
run_tool()
{
	local report

	report=$(on "$1" observe "$WORK" "${WRAPPER[@]}" "${TOOL:-rblk}" "${@:2}")
	printf 'rblk %s: %s\n' "${*:2}" "$report"
	{ read -r status seconds && read -r effect; } <<<"$report"
	report=${report#*$'\n'*$'\n'}$'\n'
	stdout=${report%%$'\n'stderr:$'\n'*}
	stderr=${report#*$'\n'stderr:$'\n'}
	stderr=${stderr%$'\n'}
}

# expect_success HOST ARGUMENT...: with nothing on standard error
expect_success()
{
	run_tool "$@"
	expect_eq "the exit status" "$status" 0
	expect_eq "standard error" "$stderr" ""
}

# expect_refusal STATUS REGEX HOST ARGUMENT...: within seconds, changing nothing
expect_refusal()
{
	run_tool "${@:3}"
	expect_eq "the exit status" "$status" "$1"
	expect_match "standard error" "$stderr" "^rblk: .*$2"
	expect_eq "standard output" "$stdout" ""
	expect_eq "the state" "$effect" unchanged
	expect_between "the number of seconds" "$seconds" 0 15
}

# expect_json FILTER WANTED: in the latest standard output
expect_json()
{
	expect_eq "$1" "$(jq -cS "$1" <<<"$stdout")" "$(jq -cS . <<<"$2")"
}

# new_key NAME: makes the file $WORK/NAME.key on the target and the node
new_key()
{
	local key

	key=$(on target rblk keygen)
	write_file target "$WORK/$1.key" "$key"
	write_file node "$WORK/$1.key" "$key"
	on target chmod 600 "$WORK/$1.key"
	on node chmod 600 "$WORK/$1.key"
}

# add_partition HOST DISK: of 8 MiB, whatever table is on the disk; prints its path
add_partition()
{
	on "$1" addpart "$2" 1 2048 16384
	echo "$2p1"
}

# as_nobody HOST: later runs there, in this shell, are not root's
as_nobody()
{
	# The staged tool may be under a folder that only its owner can enter.
	on_sh "$1" "install -m 755 \"\$(command -v rblk)\" $WORK/rblk"
	TOOL=$WORK/rblk
	WRAPPER=(setpriv --reuid=65534 --regid=65534 --clear-groups)
}

# with_file HOST PATH TEXT: later runs there, in this shell, find this text in that file
with_file()
{
	write_file "$1" "$WORK/stand-in" "$3"
	WRAPPER=(unshare --mount sh -ec "mount --bind $WORK/stand-in $2; exec \"\$@\"" sh)
}

# with_host_names HOST LINE...: later runs there, in this shell, have these
# lines for /etc/hosts and ask no name server
with_host_names()
{
	write_file "$1" "$WORK/hosts" "$(printf '%s\n' "${@:2}")"
	write_file "$1" "$WORK/nsswitch.conf" "hosts: files"
	WRAPPER=(unshare --mount sh -ec "mount --bind $WORK/hosts /etc/hosts
		mount --bind $WORK/nsswitch.conf /etc/nsswitch.conf
		exec \"\$@\"" sh)
}
