#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# An export's life through the tool: its key, its disk, its suspension and its end.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/config.sh
. "$TESTS/selftests/lib/config.sh"

STATE_DIR=/var/lib/rblk

need_own_state_file_system()
{
	((MAY_CUT_POWER)) || skip "needs a file system of its own on $STATE_DIR"
}

export_file()
{
	read_file target "$EXPORTS/$1"
}

expect_state_files()
{
	expect_eq "the number of state files" "$(count_paths target "$STATE_FILES")" "$1"
}

expect_no_exports()
{
	expect_eq "the number of exports" "$(count_paths target "$EXPORTS/*/")" 0
}

keyed_by_default()
{
	local key

	own_the_configuration
	backing=$(loop_disk 8M)
	expect_refusal 2 "say which hosts may attach" target export data "$backing" --key NONE
	expect_refusal 2 "rblk export data $backing" target export "$backing" data --allow any

	export_disk data "$backing" --id selftest --persist
	expect_match "the key" "$(export_file data/key)" '^[0-9a-f]{16}$'
	on target grep -x "key = $CLUSTER_KEY" $EXPORT_FILE
	write_file target "$EXPORTS/data/lease" 5
	expect_success target status --prometheus
	expect_match "the metrics" "$stdout" "rblk_file_state.path=.$EXPORT_FILE.,state=.differs.. 1"
	on target rblk unexport data --forget
	expect_state_files 0

	export_disk data "$backing" --id selftest --persist --key none
	on_sh target "rblk unexport data && rblk apply"
	key=$(export_file data/key)
	expect_eq "the key of a file that names none" "$key" ""
}

# Runs on a host. Prints the id of a loop device that is set up so.
id_of_loop()
{
	local device

	device=$(losetup --find --show "$@")
	rblk export data "$device" --allow any
	cat /sys/kernel/config/rblk/exports/data/id
	rblk unexport data
	losetup --detach "$device"
}

# Runs on a host. Prints the ids of: a file, another, a copy of it, a part of
# it, itself grown under the other's name, and a new file in its place.
ids_of_files()
{
	set -e
	cd "$1"
	modprobe loop
	truncate -s 8M a b
	cp --preserve a copy
	id_of_loop a
	id_of_loop b
	id_of_loop copy
	id_of_loop --offset 1M a
	mv a b
	truncate -s 9M b
	id_of_loop b
	rm b
	truncate -s 9M b
	id_of_loop b
}

loop_device_is_known_by_its_file()
{
	local ids

	mapfile -t ids < <(on_sh target "$(declare -f id_of_loop ids_of_files); ids_of_files $WORK")
	expect_match "the ids" "${ids[*]} " '^(loop-[0-9a-f]{32} ){6}$'
	expect_eq "the id after a move" "${ids[4]}" "${ids[0]}"
	expect_eq "the number of ids" "$(printf '%s\n' "${ids[@]}" | sort -u | wc -l)" 5
}

swapped_files_do_not_resume()
{
	own_the_configuration
	backing=$(loop_disk 8M)
	export_lasting "$backing" --persist
	disk=$(attach data)
	on_sh target "rblk unexport --suspend data && losetup --detach $backing && cd $WORK &&
		      mv loop first && truncate -s 8M loop && losetup $backing loop"
	expect_refusal 1 "different disk" target apply
	expect_refusal 1 "another --id.*rblk unexport --force data" \
		target export data "$backing" --allow any --id selftest

	on_sh target "losetup --detach $backing && losetup $backing $WORK/first && rblk apply"
	expect_working "$disk" "$backing"
}

suspension_strands_nobody()
{
	backing=$(null_disk)
	disk=$(connect "$backing")
	expect_refusal 1 "no lasting id.*--force.*--id" target unexport data --suspend
	expect_one_connection "$disk"

	run_tool target shutdown exports --grace 0
	expect_match "the outcome" "$status $stderr" "^1 .*cannot resume, and are evicted"
	expect_no_exports
	await "$disk" state failed
}

suspended_export_is_shown_until_given_up()
{
	local host

	host=$(on node uname -n)
	connect_lasting as=first --shared
	attach data,as=second
	suspend_export
	expect_success target status
	expect_match "the status" "$stdout" "data +64M +suspended.*$host +rw +away.*--force data"
	expect_success target status data --json
	expect_json '.exports[] | [.name, .state, .id, .hosts[0].uuid, .hosts[0].host_id]' \
		"$(on_sh node "cat /sys/block/${disk##*/}/device/{uuid,host_id}" |
			jq -nR '["data", "suspended", "selftest", inputs]')"
	expect_success target status --prometheus
	expect_match "the metrics" "$stdout" 'rblk_export_state\{export="data",state="suspended"\} 1'

	expect_refusal 1 "with --shared.*unexport --force data" \
		target export data "$backing" --allow any --id selftest
	expect_refusal 1 "is suspended.*--force" target unexport data
	expect_refusal 1 "is suspended.*unexport --force" target evict data "$host"
	run_tool target export data "$(null_disk)" --allow any --id other
	expect_match "the outcome" "$status $stderr" "^0 .*still wait for the disk with the id selftest"
	on target rblk unexport data
	expect_state_files 1
	run_tool target unexport data --forget
	expect_match "the outcome" "$status $stderr" "^0 rblk: $host can no longer resume"
	expect_state_files 0
}

# It has one host, "elder", and no name of its own.
FORMAT_1=cmJsa3N0YXQBAAAAFQ6/8QcAAAAAAAAAAQAAAAEAAAAAAQIDBAUGBwgJCgsMDQ4PZWxkZXIAAAAAAAAA
FORMAT_1+=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA

another_state_folder()
{
	local options=/etc/modprobe.d/selftest.conf folder=/dev/shm/rblk-selftest

	defer on target rm -rf $options $folder
	write_file target $options "options rblk_target state_dir=$folder"
	# The first copy of one is damaged, and the other is cut short.
	on_sh target "mkdir $folder && cd $folder && base64 -d <<<$FORMAT_1 >record &&
		      sed s/elder/older/ record >a:1.state && head -c 100 record >short.state &&
		      dd if=record of=a:1.state bs=128K seek=1 status=none"
	expect_success target status --json
	expect_json '[.exports[] | .name, .state, .hosts[].name]' '["a:1", "suspended", "elder"]'
	on_sh target "rblk unexport --force a:1 && test ! -e $folder/a:1.state"

	defer on target remove_exports
	run_tool target export data "$(null_disk)" --allow any --id selftest
	expect_match "the outcome" "$status $stderr" "^0 rblk: $folder is kept in memory"
}

forgets_after_a_failed_stop()
{
	need_own_state_file_system
	own_the_configuration
	export_lasting "$(loop_disk 8M)" --persist
	attach data
	defer on target mount -o remount,rw $STATE_DIR
	on target mount -o remount,ro $STATE_DIR
	expect_failure "has stopped, but" on target rblk unexport data --suspend --forget
	on target test ! -e $EXPORT_FILE
}

# Runs on a host. Prints the status of an export that gets each signal, and what is left.
# The kernel keeps the disk of each until the thaw.
interrupt_exports()
{
	local signal folder=/sys/kernel/config/rblk/exports/data

	for signal in INT KILL; do
		env --default-signal rblk export data "$1" --allow any --id $signal 2>/dev/null &
		shift
		until [[ $(cat $folder/state 2>/dev/null) == starting ]]; do
			sleep 0.1
		done
		kill -$signal $!
		wait $! 2>/dev/null && echo 0 || echo $?
		# Only this signal does not let it wait for the tidying.
		[[ $signal != KILL ]] || flock /run/rblk/locks/export-data true
		[[ -d $folder ]] && echo half || echo nothing
	done
}

frozen_state_folder()
{
	local first second

	need_own_state_file_system
	backing=$(null_disk)
	first=$(null_disk)
	second=$(null_disk)
	defer on target remove_exports
	mend_with freeze target "fsfreeze --unfreeze $STATE_DIR"
	on target fsfreeze --freeze $STATE_DIR
	expect_eq "the outcomes" \
		"$(TIMEOUT=30 on target interrupt_exports "$first" "$second" | xargs)" \
		"130 nothing 137 nothing"

	# Another command on that name takes its turn.
	in_background export on target rblk export data "$backing" --allow any --id selftest
	wait_until 10 on target grep -qs starting "$EXPORTS/data/state"
	expect_failure "resource busy" on target rmdir "$EXPORTS/data"
	in_background unexport on_sh target "rblk unexport data 2>$WORK/said"
	wait_until 10 on target grep -qs "busy with the export data" "$WORK/said"
	expect_failure "Permission denied" on target setpriv --reuid=65534 --regid=65534 \
		--clear-groups flock --nonblock /run/rblk/locks/export-data true
	mend freeze
	outcome export
	outcome unexport
	expect_no_exports
}

evict_asks_which()
{
	local first second host_id uuid

	export_disk data "$(null_disk)"
	first=$(attach data,ro,as=first)
	second=$(attach data,ro,as=second)
	uuid=$(volume_file "$first" uuid)
	expect_refusal 1 "uuid $uuid.*say which" target evict data "$(on node uname -n)"
	expect_refusal 1 "say which" target evict data "${ADDR[node]}"

	host_id=$(volume_file "$first" host_id)
	disk=$(attach data,ro,host_id=another)
	expect_success target evict data "$host_id"
	await "$first" state failed
	await "$second" state failed
	expect_eq "the other host's state" "$(volume_file "$disk" state)" live
}

status_keeps_secrets()
{
	local uuid

	export_disk data "$(null_disk)"
	disk=$(attach data,ro,as=first)
	attach data,ro,as=second
	uuid=$(volume_file "$disk" uuid)
	expect_success node status "${disk##*/}" --json
	expect_json '[.volumes[] | .name, .uuid, .host_id, .stats.copy_retries]' \
		"[\"first\", \"$uuid\", \"$(volume_file "$disk" host_id)\", 0]"
	expect_refusal 1 "no export or volume is named third" node status third
	expect_success target status --prometheus
	[[ $stdout != *"$uuid"* ]] || fail "the metrics give the uuid away"

	as_nobody target
	as_nobody node
	expect_success node status --json
	expect_json '[.volumes[] | .uuid, .host_id]' '[null, null, null, null]'
	expect_success target status --prometheus
	expect_eq "the number of hosts" "$(grep -c '^rblk_host_silent_seconds' <<<"$stdout")" 2
}

# Runs on a host, with no more rights than rblk-monitor.service has.
run_monitor()
{
	echo $BASHPID >"$1/monitor.pid"
	exec setpriv --no-new-privs --bounding-set=-all,+dac_read_search,+net_bind_service \
		rblk monitor 2>"$1/said"
}

start_monitor()
{
	TIMEOUT=600 in_background monitor on target run_monitor "$WORK"
	defer stop_monitor
	wait_until 10 on target test -s "$WORK/monitor.pid"
}

stop_monitor()
{
	has_ended monitor || on_sh target "kill \$(<$WORK/monitor.pid) && rm $WORK/monitor.pid"
	wait_until 10 has_ended monitor
}

SCSI_HOST='/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*'

# scsi_unit N: prints its device
scsi_unit()
{
	on_sh target "set -- $SCSI_HOST/target*/*:$1/block/*; [[ -b /dev/\${1##*/} ]] &&
		      echo /dev/\${1##*/}"
}

pull_disk()
{
	write_file target "/sys/block/${1##*/}/device/delete" 1
}

put_disks_back()
{
	on_sh target "echo '- - -' | tee $SCSI_HOST/scsi_host/*/scan"
	wait_until 10 scsi_unit 0
}

export_file_is()
{
	file_is target "$EXPORTS/$1" "$2"
}

# Runs on a host. Holds an export's lock, as a command that hangs would, until it is removed.
hold_lock()
{
	flock "$1" sh -c "while [ -e $1 ]; do sleep 0.2; done"
}

pulled_disk_resumes()
{
	local lock=/run/rblk/locks/export-a other sum

	backing=$(scsi_disk max_luns=2)
	wait_until 10 scsi_unit 1
	other=$(scsi_unit 1)
	export_disk a "$other"
	export_lasting "$backing"
	disk=$(attach data)
	sum=$(write_random node "$disk" 0 65536)
	on node sync "$disk"
	start_monitor
	defer on target rm -f $lock
	in_background lock on target hold_lock $lock

	pull_disk "$backing"
	pull_disk "$other"
	await "$disk" health gone
	expect_success target status data
	expect_match "the status" "$stdout" "running, disk gone"
	expect_success target status --prometheus
	expect_match "the metrics" "$stdout" 'rblk_export_health\{export="data",health="gone"\} 1'
	expect_success node status --prometheus
	expect_match "the metrics" "$stdout" 'rblk_volume_health\{volume="data",health="gone"\} 1'

	put_disks_back
	await "$disk" state live 20
	expect_data node "$disk" 0 65536 "$sum"
	[[ $(scsi_unit 0) != "$backing" ]] || fail "the disk has kept its name"
	expect_eq "the device" "$(export_file data/device)" "$(scsi_unit 0)"
	expect_eq "the device of the export that is held up" "$(export_file a/device)" "$other"
	on target rm $lock
	wait_until 10 export_file_is a/device "$(scsi_unit 1)"
}

failed_resumption_is_retried()
{
	need_own_state_file_system
	defer on target rm -rf /run/rblk
	backing=$(scsi_disk)
	export_disk data "$backing"
	disk=$(attach data)
	pull_disk "$backing"
	await "$disk" health gone

	defer on target mount -o remount,rw $STATE_DIR
	on target mount -o remount,ro $STATE_DIR
	put_disks_back
	start_monitor
	wait_until 10 on target grep -qs "cannot resume data yet: .*state file" "$WORK/said"
	stop_monitor
	expect_success target status --json
	expect_json '.exports[] | [.state, .health]' '["stopped", "gone"]'

	on target mount -o remount,rw $STATE_DIR
	start_monitor
	await "$disk" state live 20
	expect_working "$disk" "$(scsi_unit 0)"
}

# A second way to the disk, which the export has not been using, may be out of date.
older_twin_is_passed_over()
{
	local twin

	backing=$(scsi_disk add_host=2 vpd_use_hostno=0)
	wait_until 10 on_sh target "ls -d ${SCSI_HOST/adapter0/adapter1}/target*/*/block/*"
	twin=$(on_sh target "basename ${SCSI_HOST/adapter0/adapter1}/target*/*/block/*")
	expect_eq "the twin's id" "$(read_file target "/sys/block/$twin/device/wwid")" \
		"$(read_file target "/sys/block/${backing##*/}/device/wwid")"
	export_disk data "$backing"
	disk=$(attach data)
	start_monitor
	# The monitor looks every 2 s.
	sleep $((3 * SLOWNESS))
	pull_disk "$backing"
	await "$disk" health gone
	sleep $((3 * SLOWNESS))
	expect_eq "the device" "$(export_file data/device)" "$backing"

	put_disks_back
	await "$disk" state live 20
	wait_until 10 export_file_is data/device "$(scsi_unit 0)"
}

mirror_drops_a_pulled_disk()
{
	local other

	backing=$(scsi_disk)
	disk=$(connect "$backing")
	export_disk other "$(null_disk size=16)"
	other=$(attach other)
	on node mdadm --create /dev/md74 --quiet --run --level=1 --raid-devices=2 \
		--metadata=1.2 --assume-clean "$disk" "$other"
	defer on node mdadm --quiet --stop /dev/md74
	pull_disk "$backing"
	TIMEOUT=20 write_random node /dev/md74 0 65536
	expect_eq "the missing members" "$(read_file node /sys/block/md74/md/degraded)" 1
}

run_cases \
	keyed_by_default \
	loop_device_is_known_by_its_file \
	swapped_files_do_not_resume \
	suspension_strands_nobody \
	suspended_export_is_shown_until_given_up \
	another_state_folder \
	forgets_after_a_failed_stop \
	evict_asks_which \
	status_keeps_secrets \
	pulled_disk_resumes \
	failed_resumption_is_retried \
	mirror_drops_a_pulled_disk \
	--extended \
	frozen_state_folder \
	older_twin_is_passed_over
