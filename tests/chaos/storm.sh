# shellcheck shell=bash disable=SC2153 # the caller sets $FAULTS and $SEED
# SPDX-License-Identifier: GPL-2.0
#
# Choose faults and let them strike, until $FAULTS have counted.
#
# Most come in bursts that overlap, and the disk is audited after every few. A
# fault counts only if every thread of the writer was making progress when its
# burst began, and if it hit something: a path that was up, a write to park, a flush, or
# the target's refusal of a rival.
#
# The volume has its default policy. Every write that has completed must be read back, and
# be on the disk at the next audit, and the writer must never get an error.

exec {progress}>&1

# shellcheck source=tests/chaos/random.sh
. "$TESTS/chaos/random.sh"
# shellcheck source=tests/chaos/writer.sh
. "$TESTS/chaos/writer.sh"
# shellcheck source=tests/chaos/disk.sh
. "$TESTS/chaos/disk.sh"
# shellcheck source=tests/chaos/memory.sh
. "$TESTS/chaos/memory.sh"
# shellcheck source=tests/chaos/volume.sh
. "$TESTS/chaos/volume.sh"
# shellcheck source=tests/chaos/faults.sh
. "$TESTS/chaos/faults.sh"

BURSTS_PER_AUDIT=4
# The slow strikes, and how many faults there are for each
SLOW_STRIKES=(kill dead_disk restart pressure)
declare -A PERIOD=([kill]=30 [dead_disk]=100 [restart]=40 [pressure]=50)
# What comes with each power cut in turn. "again" is a second, during the replay.
TWISTS=(plain again rival plain again plain plain writethrough)
BREAKS=(cut cut cut cut carrier carrier adapter path path)

declare -A TITLE=(
	[cut]="cable cut" [carrier]="carrier lost"
	[adapter]="RDMA device removed" [path]="path removed and added" [loss]="packet loss"
	[stall]="writes stalled across a break" [restart]="target module reloaded"
	[kill]="power cut" [kill-in-replay]="power cut during a replay"
	[kill-writethrough]="power cut, cache_loss=writethrough"
	[dead]="disk pulled" [flush]="flush failed"
	[rival]="rival reader refused" [pressure]="node short of memory"
)
declare -A faults_of reconnects_of strikes_of
faults=0 audits=0 losses=0 burst_kinds=() reconnects_before=0

# A case's own output is shown only at its end.
announce()
{
	echo "# $*" >&"$progress"
}

note()
{
	echo "$((SECONDS - began)) s: $*"
}

count()
{
	faults=$((faults + 1))
	faults_of[$1]=$((${faults_of[$1]-0} + 1))
	[[ " ${burst_kinds[*]} " == *" $1 "* ]] || burst_kinds+=("$1")
}

# count_on_cable KIND CABLE
count_on_cable()
{
	[[ ${path_state[$2]} != up ]] || count "$1"
}

# Wait for I/O to flow again, and book the reconnects to the burst's faults.
recover()
{
	local kind

	# Now and then the next burst meets a path that is connecting or held back.
	if chance 10; then
		writer progress
		look_at_paths
	else
		await_both_paths
		writer progress
	fi
	for kind in "${burst_kinds[@]}"; do
		reconnects_of[$kind]=$((${reconnects_of[$kind]-0} + reconnects - reconnects_before))
	done
	burst_kinds=() reconnects_before=$reconnects
}

strike_with_loss()
{
	local host percent

	choose host node target
	choose percent 1 3 10 30
	note "loss of $percent% at $host, cable $1"
	start_loss "$host" "$1" "$percent"
	count_on_cable loss "$1"
}

strike_cable()
{
	local kind host

	deal kind "${BREAKS[@]}"
	choose host node target
	# The last path cannot be removed.
	[[ $kind != path || ${path_state[*]} != *removed* ]] || kind='cut'
	note "$kind at $host, cable $1 (${path_state[*]})"
	count_on_cable "$kind" "$1"
	"break_$kind" "$host" "$1"
}

strike_with_rival()
{
	local refused

	note "rival, cable $1"
	try_rival "$1"
	((!refused)) || count rival
}

burst()
{
	local cable stalled parked=0 failed=0

	choose cable 0 1
	# On the cable that has to take over
	! chance 40 || strike_with_loss $((!cable))
	if chance 60; then
		choose stalled 1 2 3
		note "stall of $stalled writes"
		start_stall "$stalled"
	fi
	if chance 25; then
		note "a flush fails"
		start_flush_failure
	fi

	strike_cable "$cable"
	await_path_loss "$cable"
	# Time to overwrite what is parked, were there no fence
	linger 300
	if chance 70; then
		strike_cable $((!cable))
		# Seldom for long enough that the last path is given up too
		! chance 3 || sleep 6
		if chance 30; then
			strike_with_rival "$cable"
		else
			linger 400
		fi
	fi

	mend chaos
	end_stall
	((parked == 0)) || count stall
	end_flush_failure
	((failed == 0)) || count flush
}

# Each slow strike is told how many of its kind there have been, and varies by that.

strike_with_restart()
{
	local refused

	note restart
	stop_target
	count restart
	if (($1 % 2)); then
		export_to_rival_first
		count rival
	else
		export_volume
	fi
}

strike_with_kill()
{
	local twist=${TWISTS[(SEED + $1) % ${#TWISTS[@]}]} outcome refused in_replay=0

	note "power cut, $twist"
	if [[ $twist == writethrough ]]; then
		crash_target writethrough
		count kill-writethrough
	else
		crash_target replay "$twist"
		count kill
	fi
	case $twist,$in_replay in
	again,1)	count kill-in-replay ;;
	again,0)	count kill ;;
	rival,*)	count rival ;;
	esac
	note "$outcome"
	[[ $outcome != *died* ]] || losses=$((losses + 1))
}

strike_with_dead_disk()
{
	local outcome

	note "dead disk"
	kill_disk replay paused
	note "$outcome"
	[[ $outcome != *died* ]] || losses=$((losses + 1))
	count dead
}

# The node loses both paths, and then whatever memory that has freed.
outage_under_pressure()
{
	local cable

	for cable in 0 1; do
		count_on_cable adapter $cable
		break_adapter target $cable
	done
	await "$disk" state reconnecting "$HANG_LIMIT"
	squeeze_memory "$1"
	mend chaos
}

strike_with_pressure()
{
	local text="pressure $1" mib

	choose mib 4 8 16
	note "memory down to $mib MiB"
	squeeze_memory "$mib"
	count pressure
	start_dirtying "$text"
	if (($1 % 2)); then
		burst
	else
		outage_under_pressure "$mib"
	fi
	writer progress
	expect_written_back "$text"
	release_memory
}

# is_due DONE PERIOD: the slow faults are spread evenly, and a short run has one of each
is_due()
{
	local period=$(($2 < FAULTS ? $2 : FAULTS))

	((faults >= $1 * period + period / 2))
}

strike()
{
	local kind before

	for kind in "${SLOW_STRIKES[@]}"; do
		before=${strikes_of[$kind]-0}
		is_due "$before" "${PERIOD[$kind]}" || continue
		strikes_of[$kind]=$((before + 1))
		"strike_with_$kind" "$before"
		return
	done
	burst
}

summarise()
{
	local kind line

	printf -v line '%-40s %6s  %s' fault count "reconnects in its bursts"
	announce "$line"
	for kind in cut carrier adapter path loss stall rival pressure restart flush dead \
		    kill{,-in-replay,-writethrough}; do
		printf -v line '%-40s %6d  %10d' "${TITLE[$kind]}" "${faults_of[$kind]-0}" \
			"${reconnects_of[$kind]-0}"
		announce "$line"
	done
	announce "completed writes died with the cache $losses times; there were $replays replays"
	announce "seed $SEED: $(tally); nothing lost, and no I/O error"
}

# shellcheck disable=SC2154 # writer.sh sets $answer
tally()
{
	echo "$faults faults, $reconnects reconnects, ${answer#ok } writes, $audits audits" \
		"in $((SECONDS - began)) s"
}

set_scene()
{
	start_writer
	take_spare_memory
	stack_disks
	export_volume
	attach_volume
	trap '(($? == 0)) || describe_volume' EXIT
	writer go
	recover
}

storm()
{
	local began=$SECONDS announced=$SECONDS bursts=0 replays

	announce "seed $SEED, $FAULTS faults"
	set_scene
	while ((faults < FAULTS)); do
		strike
		recover

		((++bursts % BURSTS_PER_AUDIT == 0 || faults >= FAULTS)) || continue
		audit
		audits=$((audits + 1))
		writer go progress
		if ((SECONDS - announced >= 30)); then
			announced=$SECONDS
			announce "$(tally)"
		fi
	done
	writer close
	replays=$(volume_file "$disk" stats/replays)
	summarise
}
