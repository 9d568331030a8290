#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A target (tests/peer) that breaks the protocol, damages data or lacks the key
# costs the node at most that connection, and never passes off wrong data.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"

# The control. The peer checks the node's signature, proofs, frames and checksums.
correct_target()
{
	local port=$PORT options disk

	add_key node right
	start_peer "" key=right
	without_cluster_key node
	for options in queues=2 key=right,checksum; do
		disk=$(attach_spec "${ADDR[target]}:$port/data,as=peer$port,$options")
		port=$((port + 1))
		run_fio node "$disk" "${FIO_VERIFY[@]}" --name=control --iodepth=16 \
			--bssplit=512/30:4k/40:16k/20:128k/10
		expect_one_connection "$disk"
	done
	on node remove_volumes
	still_running peer
}

# Handshakes that end in no volume
REFUSED='Protocol error struck=[1-9][0-9]*'
STALLED='Connection timed out struck=[1-9][0-9]*'
DISTRUSTED='Key was rejected by service struck=[1-9][0-9]*'

# The node ends the epoch, and sends the command again on the next.
RECOVERED='intact connects=2 errors=0 struck=1'

bad_handshakes()
{
	cat <<-END
		connect,magic^1					=> $REFUSED
		connect,version=2				=> $REFUSED
		hello,size=8					=> $REFUSED
		hello,size=65536				=> Connection reset by peer struck=1
		hello,tag=4					=> $REFUSED
		hello,tag^1					=> $REFUSED
		hello,op=3					=> $REFUSED
		hello,copies=2					=> $REFUSED
		attach,payload_length=0xffffffff		=> $REFUSED
		attach,status=999				=> $REFUSED

		attach,queues=0					=> $REFUSED
		attach,queues=2					=> $REFUSED
		attach,depth=0					=> $REFUSED
		attach,depth=65535				=> $REFUSED
		attach,max_io=4096				=> $REFUSED
		attach,max_io=0x80000000			=> $REFUSED
		attach,max_inline=8192				=> $REFUSED
		attach,max_payload=0xffffffff			=> $REFUSED
		attach,silence_ms=0				=> $REFUSED
		attach,disk_id=65				=> $REFUSED
		attach,sectors=0xffffffffffffffff		=> $REFUSED
		attach,logical_block_size=0			=> $REFUSED
		attach,logical_block_size=1000			=> $REFUSED
		attach,logical_block_size=0x80000000,physical_block_size=0x80000000 \
			=> Operation not supported struck=1
		attach,physical_block_size=256			=> $REFUSED

		connect,sends=0					=> $STALLED
		hello,sends=0					=> $STALLED
		attach,sends=0					=> $STALLED
		queue,sends=0					=> $STALLED

		# Hints may be nonsense.
		attach,io_min=3,io_opt=0xffffffff,alignment_offset=0xffffffff \
			=> intact connects=1 errors=0 struck=1
	END
}

bad_answers()
{
	cat <<-END
		ping,after=1,times=1,sends=2			=> $RECOVERED
		ping,after=1,times=1,op=5			=> $RECOVERED

		read,times=1,tag^1				=> $RECOVERED
		read,times=1,tag=4				=> $RECOVERED
		write,times=1,tag=65535				=> $RECOVERED
		write,times=1,copies=2				=> $RECOVERED
		read,times=1,sends=2				=> $RECOVERED

		read,times=1,payload=0				=> $RECOVERED
		read,times=1,payload=3584			=> $RECOVERED
		read,times=1,payload=4608			=> $RECOVERED
		write,times=1,payload=512			=> $RECOVERED
		read,times=1,size=8				=> $RECOVERED
		read,times=1,size=262144			=> $RECOVERED
		read,times=1,nr_entries=65535			=> $RECOVERED
		read,times=1,copies=0				=> $RECOVERED

		keyed-read,times=1,invalidate=0			=> $RECOVERED
		keyed-write,times=1,invalidate=0		=> $RECOVERED
		keyed-read,times=1,invalidate^0x100		=> $RECOVERED
		keyed-read,times=1,transfer+512			=> $RECOVERED
		keyed-read,times=1,late=1			=> $RECOVERED
		keyed-write,times=1,scribble=1			=> $RECOVERED

		# With checksums the peer agrees to GATHER too.
		checksum: keyed-read,times=1,invalidate=0	=> $RECOVERED
		checksum: keyed-read,times=1,invalidate^0x100	=> $RECOVERED

		read,status=999					=> unread connects=1 errors=0 struck=1
		read,times=2,status=12				=> intact connects=1 errors=0 struck=2
		keyed-write,times=2,status=12			=> intact connects=1 errors=0 struck=2
	END
}

damage()
{
	cat <<-END
		# Without checksums nothing can tell, which shows that the others are put to the test.
		read,data^1					=> WRONG connects=1 errors=0 struck=1
		checksum: read,times=3,data^1			=> intact connects=1 errors=3 struck=3
		checksum: read,data^1				=> unread connects=1 errors=4 struck=4
		checksum: keyed-read,times=3,data^1		=> intact connects=1 errors=2 copies=1 struck=3
		checksum: keyed-read,transfer=512		=> unread connects=1 errors=3 copies=1 struck=4
		checksum: write,times=1,status=13		=> intact connects=1 errors=1 struck=1
		checksum: keyed-write,status=13		=> unwritten connects=1 errors=3 copies=1 struck=4
		checksum: read,times=1,trailer_checksum^1	=> intact connects=2 errors=[01] struck=1
		checksum: hello,features=0			=> Operation not supported struck=1
	END
}

faults_under_load()
{
	start_bystander
	expect_fates < <(bad_handshakes && bad_answers && damage)
	expect_bystander_unharmed
}

# The part that is the adapter's to enforce, for tests/qualify. The first row is the control.
misused_keys()
{
	expect_fates >"$CASE_DIR/fates" <<-END
		keyed-read,status=0				=> intact connects=1 errors=0 struck=1
		keyed-read,times=1,invalidate=0			=> $RECOVERED
		keyed-write,times=1,invalidate=0		=> $RECOVERED
		keyed-read,times=1,invalidate^1			=> $RECOVERED
		keyed-read,times=1,transfer+512			=> $RECOVERED
		keyed-read,times=1,late=1			=> $RECOVERED
		keyed-write,times=1,scribble=1			=> $RECOVERED
	END
	show "$(grep ' => ' "$CASE_DIR/fates")"
}

impossible_discards_are_not_offered()
{
	local offer=attach,max_discard_sectors=2048,discard_granularity port=$PORT bytes disk

	start_peer $offer=4096 $offer=0x80000200 $offer=1000
	for bytes in $MiB 0 0; do
		disk=$(attach_spec "${ADDR[target]}:$port/data,as=peer$port,queues=1" --key none)
		expect_eq "the most from port $((port++))" \
			"$(queue_file node "$disk" discard_max_hw_bytes)" "$bytes"
	done
	on node remove_volumes
}

impostors()
{
	add_key node right
	expect_fates <<-END
		key=right: key=right attach			=> intact connects=1 errors=0 struck=1
		key=right: attach				=> $DISTRUSTED
		key=right: attach,signed=1			=> $DISTRUSTED
		key=right: attach,signed=1,reflect=1		=> $DISTRUSTED
		key=right: key=wrong attach			=> $DISTRUSTED
		key=right: key=right attach,signature^1		=> $DISTRUSTED
		key=right: key=right attach,last_byte^1		=> $DISTRUSTED
	END

	# The first answers are genuine, and are then all that the target has.
	start_peer "key=right replay"
	attach_spec "${ADDR[target]}:$PORT/data,key=right"
	on node remove_volumes
	expect_attach_error "${ADDR[target]}:$PORT/data,key=right" "${DISTRUSTED% *}"
	still_running peer
	expect_no_volumes
}

run_cases \
	correct_target \
	faults_under_load \
	impossible_discards_are_not_offered \
	impostors \
	--extended \
	misused_keys
