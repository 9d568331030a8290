#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Pools: what they take, who may change them, and what they promise.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"
# shellcheck source=tests/selftests/lib/pools.sh
. "$TESTS/selftests/lib/pools.sh"

# One pool for all of it, since making one takes long.
scratch_and_a_snapshot()
{
	local folder=$WORK/jobs/42 name copy

	serve_pool
	scratch "$folder" --owner 1000:100
	expect_eq "the folder" "$(on node stat -c '%u %g %a' "$folder")" "1000 100 700"
	write_file node "$folder/file" unsynced
	expect_success node scratch "$AT/fast" "$folder/" --size 32M --owner 1000:100
	expect_success target status --json
	expect_json '.pools[] | [.name, .state, .exports, .promised, .data_used > 0]' \
		"[\"fast\", \"up\", 1, $((32 * MiB)), true]"
	name=$(jq -r '.exports[0].name' <<<"$stdout")
	expect_failure "temporary volume of another host" attach "$name,as=rival,host_id=rival" --takeover

	on node rblk snapshot "$AT/$name" copy
	write_file node "$folder/file" later
	copy=$(attach copy)
	expect_eq "the snapshot's file" "$(on node debugfs -R 'cat file' "$copy")" unsynced
	[[ $(on node dumpe2fs -h "$copy") != *needs_recovery* ]] || fail "the snapshot is not clean"
	expect_refusal 75 "copy is attached by node" node destroy "$AT/copy"
	on node rblk detach copy
	on node rblk destroy "$AT/copy"

	expect_success node scratch --remove "$folder"
	expect_success node scratch --remove "$folder"
	on node test ! -e "$folder"
	expect_nothing_left
}

# With no monitor, each petition keeps its place.
the_kernel_guards_the_monitor()
{
	local gate=${EXPORTS%/*}/pools/fast

	export_disk data "$(null_disk)" --key none
	expect_outcomes <<<"hello,features=64 petition => OK NO_EXPORT"
	add_key target writer
	add_key target reader
	on target mkdir "$gate"
	write_file target "$gate/allow" "any+key=writer any+key=reader+ro"
	expect_outcomes <<-END
		key=writer petition,early=1 petition			=> INVALID INVALID
		hello,features=64 petition				=> OK NEEDS_KEY
		key=other hello,features=64 petition			=> OK WRONG_KEY
		key=reader hello,features=64 petition			=> OK MAY_ONLY_READ
		key=writer hello,features=64 petition,text=0 petition,text=10 petition,text=65 => OK( INVALID){3}
		key=writer hello,features=64 $(echo petition,ticket={1..9}) => OK( TRY_AGAIN){8} NO_RESOURCES
		key=writer hello,features=64 petition,ticket=8		=> OK TRY_AGAIN
	END
	expect_eq "the petitions" "$(read_file target /sys/module/rblk_target/petitions/count)" 8
}

only_a_blank_disk_is_taken()
{
	local sum

	own_the_pools
	backing=$(scratch_disk)
	sum=$(write_random target "$backing" $((512 * KiB)) 4096)
	expect_refusal 1 "holds data of some kind" target pool add fast "$backing" --allow any
	expect_data target "$backing" $((512 * KiB)) 4096 "$sum"
	on target mkfs.ext4 -q "$backing"
	expect_refusal 1 "holds a signature of ext4" target pool add fast "$backing" --allow any

	backing=$(scratch_disk)
	export_disk data "$backing" --persist
	defer on target rm -rf /etc/rblk/exports
	on target rblk unexport data
	expect_refusal 1 "is the disk of /etc/rblk/exports/data.conf" \
		target pool add fast "$backing" --allow any
	on target rblk unexport data --forget

	expect_success target pool add fast "$backing" --allow any --max-size 64M
	expect_success target pool add fast "$backing" --allow any --max-size 64m
	expect_refusal 1 "differs in max-size" target pool add fast "$backing" --allow any
	expect_refusal 1 "a pool fast already" target pool add other rblk.fast/pool --allow any
	on target rblk create snapshot_tmeta --pool fast --size 1M
	expect_refusal 1 "has volumes, such as snapshot_tmeta" target pool remove fast
	expect_refusal 1 "is a volume of the pool fast" target unexport snapshot_tmeta
}

# Runs on a host.
count_secrets()
{
	dd if="$1" bs=1M count=64 iflag=direct status=none | tr -d '\0' | grep -ac secret
	true
}

a_removed_pool_keeps_no_data()
{
	add_pool
	on target rblk create data --pool fast --size 4M
	on_sh node "yes secret | head -c 1M | dd of=$(attach data) conv=fsync status=none"
	on node rblk detach data
	on target rblk destroy data
	expect_between "the lines" "$(on target count_secrets "$backing")" 100000 200000

	on target lvcreate --thin --virtualsize 8M --name theirs rblk.fast/pool
	expect_refusal 1 "LVM still has rblk.fast/theirs" target pool remove fast
	on target lvremove --yes rblk.fast/theirs

	# It is cut short just before it erases.
	write_file target "$WORK/lvm" $'#!/bin/sh\n/sbin/lvm "$@" && [ $1 != lvcreate ]'
	on target chmod +x "$WORK/lvm"
	expect_failure "lvm failed" on_sh target "PATH=$WORK:\$PATH rblk pool remove fast"
	expect_eq "the pools" "$(count_paths target "$POOL_FILES/* ${EXPORTS%/*}/pools/*")" 0
	on target rblk pool remove fast
	expect_eq "the lines" "$(on target count_secrets "$backing")" 0
	expect_refusal 1 "no pool is named fast" target pool remove fast

	on target rblk pool add fast "$backing" --allow any
	on target lvremove --yes rblk.fast/pool
	expect_refusal 1 "disk is missing" target pool add fast "$(scratch_disk 1)" --allow any
	expect_success target pool remove fast --no-erase
	expect_zeroes target "$backing" 0 $MiB
}

# This thin pool would show a new volume the last one's data, and has a volume of its owner's.
a_new_volume_reads_as_zeroes()
{
	own_the_pools
	on target vgcreate selftest "$(scratch_disk)"
	on target lvcreate --type thin-pool --size 16M --zero n --name thin selftest
	on target lvcreate --thin --virtualsize 8M --name theirs selftest/thin
	on target rblk pool add fast selftest/thin --allow any
	expect_refusal 75 "yet to promise, which is 8M" target create old --pool fast --size 12M
	on target rblk create old --pool fast --size 8M
	write_random node "$(attach old)" 0 $((8 * MiB))
	on node rblk detach old
	on target rblk destroy old

	on target lvchange --zero n selftest/thin
	on target rblk create new --pool fast --size 8M
	disk=$(attach new)
	on node fio --name=touch --filename="$disk" --direct=1 --rw=write:60k --bs=4k --size=8M \
		--io_size=512k --zero_buffers --scramble_buffers=0
	expect_zeroes node "$disk" 0 $((8 * MiB))
	on node rblk detach new
	on target rblk destroy new
	on target rblk pool remove fast
	thin_volumes_are theirs || fail "LVM has $(thin_volumes)"
}

promises_are_kept()
{
	serve_pool --max-size 300M
	expect_refusal 2 "gives one volume, which is 300M" node create "$AT/a" --pool fast --size 1G
	on node rblk create "$AT/a" --pool fast --size 250M
	expect_refusal 75 "yet to promise" node create "$AT/b" --pool fast --size 250M
	expect_refusal 75 "yet to promise" node snapshot "$AT/a" b
	expect_refusal 75 "yet to promise" node scratch "$AT/fast" "$WORK/job" --size 250M
	expect_eq "the records" "$(count_paths node "/var/lib/rblk/*.scratch $WORK/job*")" 0

	on node rblk create "$AT/b" --pool fast --size 100M
	disk=$(attach b)
	expect_refusal 75 "yet to promise" node resize "$AT/b" 250M
	expect_refusal 1 "can only grow" node resize "$AT/b" 50M
	on node rblk resize "$AT/b" 0.125G
	on node rblk resize "$AT/b" 128M
	await "$disk" size $((128 * MiB))
}

a_full_pool_holds_up_nobody()
{
	local hog started sum

	own_the_pools
	on target vgcreate selftest "$(scratch_disk)"
	on target lvcreate --type thin-pool --size 16M --name thin selftest
	on target rblk pool add fast selftest/thin --allow any --overcommit
	start_monitor
	on target rblk create hog --pool fast --size 1G
	on target rblk create data --pool fast --size 1G
	hog=$(attach hog) disk=$(attach data)
	write_random node "$disk" 0 $MiB
	expect_success target status --check

	started=$SECONDS
	expect_failure "No space left" on node dd if=/dev/zero of="$hog" bs=1M count=32 oflag=direct
	sum=$(write_random node "$disk" 0 $MiB)
	on node sync "$disk"
	expect_data node "$disk" 0 $MiB "$sum"
	expect_between "the seconds" $((SECONDS - started)) 0 $((15 * SLOWNESS))

	run_tool target status --check
	expect_match "the check" "$status $stdout" "^1 pool fast is full"
	expect_match "the metrics" "$(on target rblk status --prometheus)" \
		"rblk_pool_data_used_bytes\{pool=\"fast\"\} $((16 * MiB))"$'\n'
	expect_refusal 75 "is full" target create more --pool fast --size 4M
	on node rblk detach hog
	on target rblk destroy hog
	write_random node "$disk" $((8 * MiB)) $MiB
	expect_success target status --check
}

a_host_changes_only_what_it_may()
{
	local rival=host_id=rival

	need_two_cables
	new_key other
	serve_pool --allow "${ADDR[node]},${ADDR2[node]}+ro"
	on node rblk create "$AT/mine" --pool fast --size 4M
	on node rblk create "$AT/brief" --pool fast --size 4M --temporary
	export_disk plain "$(null_disk)"

	expect_refusal 1 "only read" node create "${ADDR2[target]}/new" --pool fast --size 4M
	expect_refusal 1 "only read" node destroy "${ADDR2[target]}/mine"
	expect_refusal 1 "need a key" node destroy "$AT/mine" --key none
	expect_refusal 1 "takes this key" node destroy "$AT/mine" --key "$WORK/other.key"
	expect_refusal 1 "not made by this host" node destroy "$AT/mine,$rival"
	expect_refusal 1 "name mine is taken" node create "$AT/mine,$rival" --pool fast --size 4M
	expect_refusal 1 "name plain is taken" node create "$AT/plain" --pool fast --size 4M
	expect_refusal 1 "has a volume named plain" node destroy "$AT/plain"
	expect_refusal 1 "temporary volume of another" node snapshot "$AT/brief,$rival" stolen
	expect_refusal 1 "has its pool's settings" target set mine allow=any
	expect_eq "a rival's offers" \
		"$(on node rblk discover "$AT,$rival" --json | jq -c '[.exports[].name]')" '["mine","plain"]'

	# A right in one pool is none in another.
	on target rblk pool add slow "$(scratch_disk 1)" --allow "${ADDR2[node]}" --destroy any
	expect_refusal 1 "no pool named fast that this host may change" \
		node create "${ADDR2[target]}/new" --pool fast --size 4M
	expect_refusal 1 "has a volume named mine" node resize "${ADDR2[target]}/mine" 8M
	on target rblk create theirs --pool slow --size 4M
	on node rblk destroy "${ADDR2[target]}/theirs"
	expect_success node destroy "${ADDR2[target]}/theirs" --if-exists
}

a_temporary_volume_goes_with_its_attachment()
{
	serve_pool
	on node rblk create "$AT/brief" --pool fast --size 4M --temporary
	write_random node "$(attach brief)" 0 4096
	expect_failure "attached read-write" attach brief,as=again --takeover
	expect_failure "no export" on_sh node "rblk detach brief && rblk attach $AT/brief"
	wait_until 20 thin_volumes_are ""

	# The next job does not get its data, however quick it is.
	on node rblk create "$AT/brief" --pool fast --size 4M --temporary
	write_random node "$(attach brief)" 0 4096
	on_sh node "rblk detach brief && rblk create $AT/brief --pool fast --size 4M --temporary"
	disk=$(attach brief)
	expect_zeroes node "$disk" 0 4096

	# Nor if the target has not heard of the detach
	write_random node "$disk" 0 4096
	silence_cable node
	wait_until 15 attachment_states_are away
	on node rblk detach --force brief
	mend silence_cable
	on node rblk create "$AT/brief" --pool fast --size 4M --temporary
	expect_zeroes node "$(attach brief)" 0 4096
}

a_busy_folder_stays_unless_forced()
{
	serve_pool
	scratch "$WORK/job"
	expect_refusal 1 "with other options" node scratch "$AT/fast" "$WORK/job" --size 64M
	expect_refusal 1 "is no scratch volume" node scratch --remove /proc
	expect_refusal 1 "something else is mounted" node scratch "$AT/fast" /proc --size 32M
	expect_refusal 1 "is not empty" node scratch "$AT/fast" "$WORK" --size 32M
	on_sh node "cd $WORK/job; rblk scratch --remove $WORK/job; [[ \$? == 75 ]] &&
		    rblk scratch --remove --force $WORK/job"
	expect_nothing_left

	scratch "$WORK/job" --type xfs --size 300M
	expect_eq "the type" "$(on node stat -f -c %T "$WORK/job")" xfs
	on node rblk scratch --remove "$WORK/job"
	expect_nothing_left
}

# An unmount would wait for the target, and Slurm's epilog with it.
a_removal_does_not_wait_for_the_target()
{
	serve_pool
	scratch "$WORK/job"
	write_file node "$WORK/job/file" unsynced
	disk=$(on node findmnt -no SOURCE "$WORK/job")
	silence_cable node
	await "$disk" state reconnecting
	TIMEOUT=10 expect_refusal 75 "waits for its target" node scratch --remove "$WORK/job"
	run_tool node scratch --remove --force "$WORK/job"
	expect_eq "the exit status" "$status" 75
	on node test ! -e "$WORK/job"
	mend silence_cable
	on node rblk scratch --remove --leftovers
	expect_nothing_left
}

# As an administrator's editor may have saved it
the_file_rules()
{
	local file=$POOL_FILES/fast.conf

	serve_pool
	on node rblk create "$AT/data" --pool fast --size 4M
	disk=$(attach data)
	on_sh target "sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/^allow.*/ Allow = ${ADDR[node]} /' -e 's/\$/\r/' $file"
	expect_success target apply --prune
	expect_eq "the changes" "$stdout" "set data allow=${ADDR[node]}"$'\nopen pool fast'
	expect_success target apply
	expect_eq "the changes" "$stdout" ""

	on_sh target "echo 'max-size = lots' >>$file"
	expect_refusal 1 "fast.conf:6: max-size must be a size" target apply
	expect_refusal 1 "could not be opened again" target reload
	expect_refusal 75 "fast.conf:6: " node destroy "$AT/data" --if-exists
	on_sh target "sed -i '\$s/.*/allow = retired/' $file"
	run_tool target status --check
	expect_match "the check" "$status $stdout" "^1 pool fast is up: cannot resolve 'retired'"
	on_sh target "sed -i '\$d' $file"
	on target rblk reload
	expect_zeroes node "$disk" 0 4096
	on node rblk create "$AT/later" --pool fast --size 4M

	on node rblk detach data
	on target mv "$file" "$WORK"
	expect_success target apply
	expect_eq "the changes" "$stdout" $'close pool fast\nunexport data\nunexport later'
	thin_volumes_are "rblk.data rblk.later" || fail "LVM has $(thin_volumes)"
}

without_a_monitor()
{
	add_pool
	run_tool node create "$AT/data" --pool fast --size 4M
	expect_match "the refusal" "$status $stderr" "^75 .*'rblk monitor' is not running"
	run_tool target status --check
	expect_match "the check" "$status $stdout" "^1 pool fast serves no node until 'rblk monitor'"
	start_monitor
	on node rblk create "$AT/other" --pool fast --size 4M
	expect_success target status --check
	expect_refusal 1 "has no pool; .* write ADDR/other" node destroy other --if-exists
	thin_volumes_are rblk.other || fail "LVM has $(thin_volumes)"
}

run_cases \
	scratch_and_a_snapshot \
	the_kernel_guards_the_monitor \
	--extended \
	only_a_blank_disk_is_taken \
	a_removed_pool_keeps_no_data \
	a_new_volume_reads_as_zeroes \
	promises_are_kept \
	a_full_pool_holds_up_nobody \
	a_host_changes_only_what_it_may \
	a_temporary_volume_goes_with_its_attachment \
	a_busy_folder_stays_unless_forced \
	a_removal_does_not_wait_for_the_target \
	the_file_rules \
	without_a_monitor
