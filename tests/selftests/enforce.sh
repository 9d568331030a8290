#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The target itself enforces access, ranges, checksums and keys, against an
# initiator (tests/peer) that does not hold back as the module does.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"

SIZE=$((8 * MiB))
END=$((SIZE / 512))

# ATTACH's flags
RO=1 RESUME=2 TAKEOVER=4

WRITES="write keyed-write,length=65536 discard write-zeroes"
REFUSALS="READ_ONLY READ_ONLY READ_ONLY READ_ONLY"

# expect_pattern OFFSET LENGTH: the target's disk holds what the peer writes
expect_pattern()
{
	expect_data target "$backing" "$1" "$2" \
		"$(head -c "$2" <(yes peer || true) | md5sum | cut -d ' ' -f 1)"
}

# The control: where they are allowed, the other cases' commands take effect.
correct_commands()
{
	backing=$(loop_disk $SIZE)
	export_disk data "$backing" --key none
	expect_outcomes <<-END
		read write read flush					=> OTHER_DATA OK OK OK
		keyed-write,sector=8,length=65536 keyed-read,sector=8,length=65536 => OK OK
		write,sector=$((END - 1)),length=512			=> OK
		attach,depth=16 flush,copies=16,stride=1		=> OK ANSWERED
	END
	expect_pattern 0 4096
	expect_pattern 4096 65536
	expect_pattern $((SIZE - 512)) 512

	expect_outcomes <<<"discard write-zeroes,sector=8,length=65536 => OK OK"
	expect_zeroes target "$backing" 0 $((4096 + 65536))
}

read_only()
{
	local sum

	backing=$(loop_disk $SIZE)
	sum=$(write_random target "$backing" 0 65536)
	export_disk data "$backing" --allow any --read-only --key none
	expect_outcomes <<<"$WRITES read => $REFUSALS OTHER_DATA"
	on target remove_exports

	add_key target reader
	add_key target writer
	configure_export data device="$backing" allow="any+key=reader+ro any+key=writer"
	expect_outcomes <<-END
		key=writer attach,flags=$RO $WRITES read	=> OK $REFUSALS OTHER_DATA
		key=reader $WRITES read				=> $REFUSALS OTHER_DATA

		# A writer is away. The reader can neither evict it, nor be it, nor detach it.
		key=writer attach,uuid=7 queue hang-up		=> OK OK OK
		key=reader attach				=> HELD
		key=reader attach,flags=$TAKEOVER		=> MAY_ONLY_READ
		key=reader attach,flags=$((RO | TAKEOVER))	=> MAY_ONLY_READ
		key=reader attach,uuid=7			=> MAY_ONLY_READ
		key=reader attach,uuid=7,flags=$((RO | RESUME))	=> MAY_ONLY_READ
		key=reader attach,uuid=7,flags=$RESUME detach	=> MAY_ONLY_READ (ENDED|INVALID)
		key=writer attach,uuid=7,flags=$RESUME write,sector=128 => OK OK
	END
	expect_data target "$backing" 0 65536 "$sum"
}

# Across the end; at it; where bytes wrap to 0; and where the last sector does
out_of_range()
{
	local first last command range='OUT_OF_RANGE'

	backing=$(loop_disk $SIZE)
	first=$(write_random target "$backing" 0 4096)
	last=$(write_random target "$backing" $((SIZE - 4096)) 4096)
	export_disk data "$backing" --key none
	for command in {,keyed-}{read,write} discard write-zeroes; do
		echo "$command,sector="{$((END - 1)),$END,$((1 << 55)),0xffffffffffffffff} \
			"read => $range $range $range $range OTHER_DATA"
	done | expect_outcomes
	expect_data target "$backing" 0 4096 "$first"
	expect_data target "$backing" $((SIZE - 4096)) 4096 "$last"
}

# The peer checks the sums that the target sends.
checksums()
{
	local keyed=sector=8,length=65536

	backing=$(loop_disk $SIZE)
	export_disk data "$backing" --key none
	expect_outcomes <<-END
		hello,features=1 write,checksum^1 write,data^1		=> OK DAMAGED DAMAGED
		hello,features=1 keyed-write,$keyed,checksum^1		=> OK DAMAGED
		hello,features=1 keyed-write,$keyed,data^1 read		=> OK DAMAGED OTHER_DATA
		hello,features=1 write,trailer_checksum^1		=> OK ENDED
	END
	expect_zeroes target "$backing" 0 $((4096 + 65536))

	expect_outcomes <<-END
		hello,features=1 attach,flags=$TAKEOVER write read	=> OK OK OK OK
		hello,features=1 keyed-write,$keyed keyed-read,$keyed	=> OK OK OK
		# Without the feature, the fields are reserved.
		write,checksum=1,trailer_checksum=1			=> OK
	END
	expect_pattern 0 4096
	expect_pattern 4096 65536
}

keys()
{
	add_key target right
	configure_export data device="$(loop_disk $SIZE)" allow=any key=right shared=1
	expect_outcomes <<-END
		discover attach					=> NO_EXPORT NEEDS_KEY
		key=wrong discover attach			=> NO_EXPORT WRONG_KEY
		attach,signed=1					=> WRONG_KEY
		key=right attach,signature^1			=> WRONG_KEY
		key=right attach,last_byte^1			=> WRONG_KEY
		key=right attach,signed=0			=> NEEDS_KEY

		# This handshake is recorded, and its attachment stays.
		key=right discover write read hang-up		=> OK OK OK OK
		hello,replay=1 attach,replay=1			=> OK WRONG_KEY
		attach,replay=1					=> WRONG_KEY
		queue,early=1,replay=1				=> NO_EPOCH
		key=right queue,old_proof=1 queue,bare=1 read	=> NO_EPOCH NO_EPOCH OK

		# Nor does one queue's proof serve twice, or for another, while its epoch lives.
		key=right attach,queues=2 queue queue,replay=1 queue,index=1,old_proof=1 \
			queue,index=1 read => OK OK (MALFORMED|NO_EPOCH) NO_EPOCH OK OK
	END
}

# Knowing its uuid, the holder of another key cannot take an attachment's place.
attachment_keeps_its_key()
{
	add_key target first
	add_key target second
	configure_export data device="$(loop_disk $SIZE)" allow=any+key=first,any+key=second shared=1
	expect_outcomes <<-END
		key=first attach,uuid=7 queue hang-up		=> OK OK OK
		key=second attach,uuid=7,flags=$RESUME		=> WRONG_KEY
		key=second attach,uuid=8			=> OK
		key=first attach,uuid=7,flags=$RESUME		=> OK
	END
}

guessing_ends_the_connection()
{
	local nine_times

	nine_times=$(printf 'attach %.0s' {1..9})
	add_key target right
	configure_export data device="$(loop_disk $SIZE)" allow=any key=right
	expect_outcomes <<-END
		key=wrong $nine_times				=> (WRONG_KEY ){8}ENDED
		export=other $nine_times			=> (NO_EXPORT ){8}ENDED
	END
}

run_cases \
	correct_commands \
	read_only \
	out_of_range \
	checksums \
	keys \
	attachment_keeps_its_key \
	guessing_ends_the_connection
