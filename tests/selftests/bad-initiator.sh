#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# An initiator (tests/peer) that breaks the protocol loses at most its own
# connection, and one that is not admitted costs the target little.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"

# Neither a reject nor a status harms the epoch.
refusals()
{
	cat <<-END
		connect,magic^1 connect,kind=3 connect,kind=0	=> MALFORMED MALFORMED MALFORMED
		connect,version_min=2,version_max=9 connect,version_max=9 => VERSION OK
		queue,proof^1 queue,epoch^1 read		=> NO_EPOCH NO_EPOCH OTHER_DATA
		queue,index=1 queue,index=65535 read		=> MALFORMED MALFORMED OTHER_DATA
		queue,responder_resources=0 read		=> MALFORMED OTHER_DATA

		# Out of order
		attach,early=1 discover,early=1 fence,early=1	=> INVALID INVALID INVALID
		hello,features=0xfffe hello attach attach	=> OK INVALID OK INVALID
		fence discover fence,epoch^1 read		=> INVALID INVALID OK OTHER_DATA

		# With counted credits; without them, the fields are reserved
		hello,features=8 flush,credits=1 flush,credits=1 flush => OK OK OK OK
		flush,credits=65535,trailer_flags=1		=> OK

		# Out of range
		ping,op=0 ping,op=65535 ping			=> UNKNOWN_OP UNKNOWN_OP OK
		attach,queues=0 attach,depth=0 attach,flags=16	=> INVALID INVALID INVALID
		attach,max_io=4096 attach,max_io=0 attach	=> INVALID INVALID OK
		attach,export_name=65 attach,host_name=65	=> INVALID OK
		attach,disk_id=65 discover,export_name=65	=> INVALID INVALID
		export=other attach				=> NO_EXPORT
		attach,queues=65535,depth=65535,max_io=0xfffff000 => OK
		flush,op=0 flush,op=255 read,flags=0x80		=> (NOT_SUPPORTED ?){3}
		read,length=0 write,length=0 read,priority=65535 => (OUT_OF_RANGE ){2}OTHER_DATA
	END
}

violations()
{
	local let_in=write,zeroes=1,insist=1

	cat <<-END
		# Truncated
		hello,size=0					=> ENDED
		hello,size=15					=> ENDED
		attach,size=496					=> ENDED
		ping,copies=0					=> ENDED
		read,size=8					=> ENDED
		read,copies=0					=> ENDED
		read,nr_entries=2				=> ENDED
		write,payload=0					=> ENDED
		write,payload=3584				=> ENDED
		write,payload_length=0xffffffff			=> ENDED

		# Oversized
		hello,size=65536				=> ENDED
		ping,payload=4097				=> ENDED
		ping,copies=2,stride=1				=> ENDED
		write,size=262144				=> ENDED
		read,payload=512				=> ENDED
		read,length=4608				=> ENDED
		read,length=100					=> ENDED
		keyed-write,length=66048			=> ENDED
		keyed-read,length=0xfffffe00			=> ENDED
		write,length=2560,copies=2,stride=1,payload=5120 => ENDED
		attach,depth=32 flush,copies=17,stride=1	=> OK ENDED

		# Tags and credits. A command stays in the slow disk until the next has come.
		# The write is its first, since none is taken while another writer is away.
		ping,tag=4					=> ENDED
		ping,sends=64					=> ENDED|NO_RECEIVE
		write,tag=4					=> ENDED
		read,tag=65535					=> ENDED
		export=slow write,sends=64			=> ENDED|NO_RECEIVE
		export=slow read,copies=2			=> ENDED
		export=slow read,sends=2			=> ENDED
		export=slow read,copies=5,stride=1		=> ENDED

		hello,features=8 flush,credits=255		=> OK ENDED
		hello,features=8 flush,credits=1,trailer_flags=1 => OK ENDED
		hello,features=8 flush,copies=0,payload=512	=> OK ENDED

		# Memory keys
		$let_in keyed-write,rkey^1			=> OK ENDED
		keyed-read,rkey^1				=> ENDED
		$let_in keyed-write,address+0x1000000		=> OK ENDED
		$let_in keyed-write,wrong_access=1		=> OK ENDED
		keyed-read,wrong_access=1			=> ENDED
		read,invalidate=0x1234				=> ENDED

		# Silence
		attach,silence_ms=500 wait			=> OK ENDED
	END
}

# crowd stall|garble SOURCE,COUNT...
crowd()
{
	on node rblk-peer crowd "${ADDR[target]}" "$@"
}

# expect_crowd NAME ACCEPTED LEAST_MS MOST_MS: of the crowd in the background
expect_crowd()
{
	local report accepted least most

	report=$(outcome "$1" 60) || fail "the crowd failed: $report"
	echo "$report"
	{ read -r accepted && read -r least most; } <<<"$report"
	expect_eq "the number accepted" "$accepted" "$2"
	expect_between "the shortest handshake, in ms," "$least" "$3" "$4"
	expect_between "the longest handshake, in ms," "$most" "$3" "$4"
}

log_lines()
{
	on_sh target "dmesg | grep -c 'rblk.*${ADDR[node]}' || true"
}

# The kernel's limit is 10 lines in 5 s, and the burst may span two of those.
log_is_limited()
{
	local before

	before=$(log_lines)
	in_background burst crowd garble "${ADDR[node]},48"
	expect_crowd burst 48 0 8000
	expect_between "the number of lines logged" $(($(log_lines) - before)) 1 20
}

faults_under_load()
{
	need_peer node
	start_bystander
	export_disk slow "$(null_disk irqmode=2 completion_nsec=1000000000)" --allow any --shared --key none

	log_is_limited
	in_background stalled crowd stall "${ADDR[node]},8"
	expect_outcomes < <(refusals && violations)
	expect_crowd stalled 8 9000 14000
	expect_bystander_unharmed
	expect_zeroes target "$backing" 0 $MiB
}

# Runs on a host. Until the file "enough" appears; then prints the memory, in KiB,
# that the kernel took, and that the module owned up to, when the latter was most.
watch_memory()
{
	local file=/sys/class/rblk_target/memory_used first='' now used taken=0 most_used=0

	until [[ -e $1/enough ]]; do
		used=$(<$file)
		# Pages on a CPU's own list are free too. SLUB's debugging quadruples a
		# buffer, so what kmalloc gave counts at its own size, and not its slab's.
		now=$(awk '
			$1 ~ /^(MemFree|Buffers|Cached|AnonPages):/ { sum -= $2 }
			$1 == "count:" { sum -= 4 * $2 }
			sub(/^kmalloc-(.*-)?/, "", $1) {
				sum += $2 * ($1 ~ /k/ ? $1 : $1 / 1024) - 4 * $6 * $15
			}
			END { print int(sum) }' /proc/{meminfo,zoneinfo,slabinfo})
		: "${first:=$now}" >"$1/watching"
		# Those three files agree only while nothing comes or goes.
		if ((used > most_used && used == $(<$file))); then
			most_used=$used taken=$((now - first))
		fi
		sleep 1
	done
	echo $taken $((most_used / 1024))
}

# One stranger, and five allowed addresses, of which the first asks for too much
handshakes_are_capped()
{
	local link net=${ADDR[node]%.*} n report taken used total=$((16 + 256))

	need_peer node
	((MAY_CUT_POWER)) || skip "needs addresses to spare"
	link=$(soft_link node)
	for n in {129..133}; do
		on node ip address add "$net.$n/24" dev "${link#* }"
		defer on node ip address delete "$net.$n/24" dev "${link#* }"
	done
	export_disk data "$(null_disk)" --allow "$net.128/25" --key none

	defer on target touch "$WORK/enough"
	in_background memory on target watch_memory "$WORK"
	wait_until 10 on target test -e "$WORK/watching"
	in_background crowd crowd stall "${ADDR[node]},20" "$net.129,68" \
		"$net."{130..132},64 "$net.133,4"
	expect_crowd crowd "16 64 64 64 64 0" 9000 15000
	on target touch "$WORK/enough"

	report=$(outcome memory)
	read -r taken used <<<"$report"
	echo "each handshake took $((taken / total)) KiB, and counted as $((used / total))"
	# It has four receives of more than 4 KiB, so anything less was not measured.
	expect_between "a handshake's memory, in KiB," $((taken / total)) 16 128
	expect_between "the module's estimate of it" $((used / total)) 16 128

	# Every place is free again.
	wait_until 10 file_is target /sys/class/rblk_target/memory_used 0
	attach_spec "${ADDR[target]}@$net.129/data" --key none
}

run_cases \
	faults_under_load \
	--extended \
	handshakes_are_capped
