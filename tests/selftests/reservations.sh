#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Persistent reservations. tests/unit/pr.c has the rules for each request.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/cluster.sh
. "$TESTS/selftests/lib/cluster.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"

# Of enum pr_type
WRITE_EXCLUSIVE=1 EXCLUSIVE_ACCESS=2 WRITE_REGISTRANTS=3
CONFLICT='Invalid exchange'

# Runs on a host. pr_ioctl DISK REQUEST NUMBER...: Debian 12's util-linux has no blkpr
pr_ioctl()
{
	local -A numbers=([register]=200 [reserve]=201 [release]=202 [preempt]=203 [abort]=204
			  [clear]=205)
	local layout=QQLL

	[[ $2 != @(reserve|release|clear) ]] || layout=QLL
	# shellcheck disable=SC2016 # Perl's
	perl -e 'my ($path, $number, $layout, @fields) = @ARGV;
		my $body = pack $layout, @fields;
		open my $disk, "<", $path or die "$!\n";
		my $result = ioctl $disk, 0x40007000 | length($body) << 16 | $number, $body or die "$!\n";
		die $result == 0x18 ? "conflict\n" : "status $result\n" if $result != 0' \
		"$1" "${numbers[$2]}" $layout "${@:3}"
}

# ours REQUEST NUMBER..., and likewise for the other host
ours()
{
	on node pr_ioctl "$disk" "$@"
}

theirs()
{
	on "${SURVIVOR:-target}" pr_ioctl "$theirs" "$@"
}

# reservation_is LINE...
reservation_is()
{
	file_is target "$EXPORTS/data/reservation" "$(printf '%s\n' "$@")"
}

expect_reservation()
{
	reservation_is "$@" || fail "the reservation is: $(read_file target "$EXPORTS/data/reservation")"
}

expect_writes_refused()
{
	expect_failure "$CONFLICT" on node put_letter "$disk" Z
}

preemption_waits_for_the_victims_write()
{
	share_disk "$(stall_disk)"
	ours register 0 1
	theirs register 0 2
	ours reserve 1 $WRITE_EXCLUSIVE
	expect_failure conflict theirs reserve 2 $WRITE_EXCLUSIVE
	expect_failure "$CONFLICT" on target put_letter "$theirs" Y

	stall_letter node "$disk" X
	in_background abort theirs abort 2 1 $WRITE_EXCLUSIVE
	await "$disk" path0/connects 2
	expect_writes_refused
	still_running abort
	release_stalled
	outcome abort
	on target put_letter "$theirs" Y
	expect_failure "$CONFLICT" outcome X
	expect_letter Y
	expect_eq "the status" \
		"$(on target rblk status --json | jq -c '.exports[0] | [.reservation, .registrants]')" \
		"$(jq -c '["write-exclusive", [{ host: ., key: "0x2", holds: true }]]' \
			<<<"\"$(on target uname -n)\"")"
}

covers_every_path_and_command()
{
	share_disk "$(null_disk discard=1)"
	need_two_cables
	theirs register 0 2
	theirs reserve 2 $WRITE_EXCLUSIVE
	on node rblk set data "add_path=${ADDR2[target]}"
	await "$disk" path1/state up
	checksum node "$disk" 0 "$MiB"
	expect_failure "$CONFLICT" write_random node "$disk" 0 "$MiB"
	expect_failure "$CONFLICT" on node blkdiscard --force --length 1M "$disk"
	silence_cable node
	expect_writes_refused
	expect_zeroes target "$backing" 0 "$MiB"

	expect_failure "Invalid argument" theirs release 2 $EXCLUSIVE_ACCESS
	theirs release 2 $WRITE_EXCLUSIVE
	theirs reserve 2 $EXCLUSIVE_ACCESS
	expect_failure "$CONFLICT" checksum node "$disk" 0 4096
	ours register 0 1
	ours clear 1
	expect_reservation none
	expect_working "$disk" "$backing"
}

# The node is registered as a host, and so needs no attachment to stay so.
outlasts_both_hosts()
{
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	ours register 0 1
	ours reserve 1 $WRITE_EXCLUSIVE
	kill_host target
	boot_host target
	export_lasting "$backing"
	expect_reservation write-exclusive "1 1 node"
	await "$disk" state live
	on node rblk detach data
	on target rblk reload
	restart_export "$backing"
	disk=$(attach data,host_id=other)
	expect_writes_refused

	on node rblk detach data
	reboot_host node
	disk=$(attach data)
	expect_working "$disk" "$backing"
	expect_match "the status" "$(on target rblk status)" "node with the key 0x1, which holds it"
	on node rblk detach data
	on target rblk unexport data
	export_lasting "$backing"
	expect_reservation none
}

outlasts_a_change_of_settings()
{
	backing=$(scratch_disk)
	defer on target rm -rf /etc/rblk/exports
	export_lasting "$backing" --persist
	disk=$(attach data)
	ours register 0 1
	on node rblk detach data
	on_sh target "echo 'shared = yes' >>/etc/rblk/exports/data.conf && rblk apply"
	file_is target "$EXPORTS/data/shared" 1
	expect_reservation none "1 0 node"
}

# Starts the job "register", whose change is made and stored, but whose answer is lost.
register_unanswered()
{
	mend_with freeze target "fsfreeze --unfreeze /var/lib/rblk"
	on target fsfreeze --freeze /var/lib/rblk
	in_background register ours register 0 1
	wait_until 10 reservation_is none "1 0 node"
	still_running register
	silence_cable node
	mend freeze
	wait_until 10 is_stored
}

is_stored()
{
	(($(on target od -An -j $((131072 + 1488)) -N 4 -t u4 /var/lib/rblk/selftest.state) == 1))
}

# Carried out twice, it would be a conflict.
resent_request_is_harmless()
{
	need_power_switch
	backing=$(scratch_disk)
	export_lasting "$backing"
	disk=$(attach data)
	register_unanswered
	kill_host target
	boot_host target
	export_lasting "$backing"
	mend silence_cable
	outcome register
	expect_failure conflict ours register 0 1
}

request_goes_over_another_path()
{
	need_power_switch
	export_lasting "$(null_disk)"
	disk=$(attach_twice data)
	register_unanswered
	outcome register
}

request_waits_as_io_does()
{
	connect_lasting
	suspend_export
	expect_failure "^$" on_sh node "$(declare -f pr_ioctl); export -f pr_ioctl
		timeout 1 bash -c 'pr_ioctl $disk register 0 7'"
	in_background register ours register 0 1
	export_lasting "$backing"
	outcome register
	expect_reservation none "1 0 node"

	suspend_export
	on node rblk set data no_path=1
	expect_failure "Input/output error" ours clear 1
	on node rblk set data no_path=wait
	in_background clear ours clear 1
	sleep 1
	still_running clear
	on node rblk detach --force data
	expect_failure "Input/output error" outcome clear
}

# Once it has unregistered, the node could not replay.
flushes_before_it_gives_up_its_leave()
{
	backing=$(stall_disk "$(scratch_disk)")
	export_lasting "$backing"
	disk=$(attach data,host_id=other)
	ours register 0 2
	ours reserve 2 $WRITE_REGISTRANTS
	on node rblk detach data
	disk=$(attach data)
	expect_writes_refused
	ours register 0 1

	stall_next flush
	on node put_letter "$disk" X
	in_background unregister ours register 1 0
	sleep 2
	still_running unregister
	release_stalled
	outcome unregister
	expect_writes_refused
}

refuses_what_cannot_be()
{
	connect_lasting "" --shared
	expect_failure conflict ours reserve 1 $WRITE_EXCLUSIVE
	ours register 0 1
	expect_failure "Invalid argument" ours reserve 1 7
	expect_failure "not supported" ours reserve 1 $WRITE_EXCLUSIVE 1
	theirs=$(NODE=target attach data,ro)
	expect_failure "Read-only" theirs register 0 2
	ours register 99 3 1

	mend_with immutable target "chattr -i /var/lib/rblk/selftest.state"
	on target chattr +i /var/lib/rblk/selftest.state
	expect_failure "Input/output error" ours reserve 3 $WRITE_EXCLUSIVE
	mend immutable
	ours reserve 3 $WRITE_EXCLUSIVE
}

keys_can_be_read()
{
	local report=/sys/module/pr_reader/parameters/report third

	share_disk "$(null_disk)"
	on node modprobe pr-reader "disk=$disk" || skip "needs a kernel that reads reservations"
	defer on node rmmod pr-reader
	expect_eq "the report" "$(read_file node $report)" "0 0 0 0"
	ours register 0 1
	theirs register 0 18446744073709551615
	theirs reserve 18446744073709551615 $EXCLUSIVE_ACCESS
	third=$(attach data,as=third,host_id=third)
	on node pr_ioctl "$third" register 0 3
	expect_eq "the report" "$(read_file node $report)" \
		"3 $EXCLUSIVE_ACCESS 18446744073709551615 3 1 18446744073709551615"
}

# A report is GENERATION/TYPE/TOKENS, so the last shows that no refusal changed anything.
target_refuses_bad_requests()
{
	local greet=hello,features=0x402 enter='hello,features=0x402 attach,host_id=7'
	local sign_up=register,other_token=5,serial

	export_disk data "$(null_disk)" --key none
	expect_outcomes <<-END
		$greet report,early=1 $sign_up=1,early=1	=> OK INVALID INVALID
		hello,features=2 attach,host_id=7 $sign_up=1	=> OK OK INVALID
		hello,features=0x400 $sign_up=1			=> OK INVALID
		$enter,flags=1 $sign_up=1 report		=> OK OK MAY_ONLY_READ 0/0/0
		$enter $sign_up=1,action=6 $sign_up=1,pr_flags=2 => OK OK INVALID INVALID
		$enter reserve,serial=1,type=0 reserve,serial=1,type=7 => OK OK INVALID INVALID

		# No serial number; the same request twice; and one that a later has overtaken
		$enter $sign_up=0				=> OK OK INVALID
		$enter $sign_up=2 $sign_up=2 clear,token=5,serial=1 => OK OK 1/0/1 1/0/1 INVALID
		$enter clear,token=6,serial=1 report		=> OK OK CONFLICT 1/0/1
	END
}

# A report has room for 48 tokens.
node_refuses_bad_reports()
{
	local port=$PORT

	start_peer "reservations report,"{nr_tokens=48,nr_tokens=49,type=7}
	disk=$(attach_spec "${ADDR[target]}:$port/data,as=peer$port" --key none)
	ours register 0 1
	for port in $((PORT + 1)) $((PORT + 2)); do
		disk=$(attach_spec "${ADDR[target]}:$port/data,as=peer$port" --key none)
		expect_failure "Protocol error" ours register 0 1
	done
	on node remove_volumes
}

run_cases \
	preemption_waits_for_the_victims_write \
	--extended \
	covers_every_path_and_command \
	outlasts_both_hosts \
	outlasts_a_change_of_settings \
	resent_request_is_harmless \
	request_goes_over_another_path \
	request_waits_as_io_does \
	flushes_before_it_gives_up_its_leave \
	refuses_what_cannot_be \
	target_refuses_bad_requests \
	node_refuses_bad_reports \
	keys_can_be_read
