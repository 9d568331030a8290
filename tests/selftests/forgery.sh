#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# With a key, neither module acts on a message that the other end did not sign for that very
# place. With encryption, the same goes for data, and none can be read on the wire. The faults
# come from tests/peer, which has its own cryptography, and from the lab's switch.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/peer.sh
. "$TESTS/selftests/lib/peer.sh"
# shellcheck source=tests/selftests/lib/switch.sh
. "$TESTS/selftests/lib/switch.sh"

# ATTACH's flags, and HELLO's features
RO=1 RESUME=2 TAKEOVER=4 TRIAL=16 REKEY=32
CHECKSUM=1 SIGNING=128 ENCRYPT=256

SIGNS="key=right signing"
ENCRYPTS="key=right signing encrypt"

# The peer's nonce is always the same, so that only the module's makes a connection's keys new.
CREATE="hello,nonce=0 attach,uuid=7 queue hang-up"
JOIN="hello,nonce=0 attach,uuid=7,flags=$RESUME queue"
JOINED="OK OK OK"

LARGE=length=65536

# forgeries BYTE: the edits that spoil a message. Changing that byte must leave it legal.
forgeries()
{
	echo no_mac=1 mac^1 "flip=$1"
	# Moved back, one left out, and two in the wrong order
	echo counter+-1 counter+1 swap=1
	echo mac_index^1 mac_kind^3 mac_to_target^1 mac_earlier=1
}

# Likewise for encrypted data. The mac is right.
DATA_FORGERIES="ciphertext^1 icv^1 number+1 data_index^1 data_to_target^1 data_earlier=1"

# The peer against the target

# export_with_key [FILE=TEXT...]: sets $backing, which is all zero
export_with_key()
{
	add_key target right
	backing=$(loop_disk $((8 * MiB)))
	configure_export data device="$backing" allow=any key=right "$@"
}

# attachment_file NAME: of the target's only one
attachment_file()
{
	on_sh target "cat /sys/class/rblk_target/attachment*/$1"
}

# expect_counted AUTH_ERRORS [CHECKSUM_ERRORS]
expect_counted()
{
	expect_eq "the target's auth and checksum errors" \
		"$(attachment_file '{auth,checksum}_errors' | xargs)" "$1 ${2:-0}"
}

# expect_pattern OFFSET LENGTH: the target's disk holds what the peer writes
expect_pattern()
{
	expect_data target "$backing" "$1" "$2" \
		"$(head -c "$2" <(yes peer || true) | md5sum | cut -d ' ' -f 1)"
}

# expect_forgeries_refused WORDS SCRIPT OUTCOME EDIT...: each edit takes the place of the
# script's "%". The attachment is still there for the next, and has counted them all.
expect_forgeries_refused()
{
	local edit

	{
		echo "$1 $CREATE => $JOINED OK"
		for edit in "${@:4}"; do
			echo "$1 $JOIN ${2//%/$edit} => $JOINED $3"
		done
		echo "$1 $JOIN hang-up => $JOINED OK"
	} | expect_outcomes
	expect_counted $(($# - 3))
	expect_zeroes target "$backing" 0 $MiB
}

# shellcheck disable=SC2046 # lists, here and below
target_refuses_forged_commands()
{
	export_with_key
	expect_forgeries_refused "$SIGNS" "flush write,stride=1,%" "OK ENDED" $(forgeries 8)

	# The second write is the first, byte for byte.
	expect_outcomes <<-END
		$SIGNS $JOIN write write-zeroes write,counter=0		=> $JOINED OK OK ENDED
		$SIGNS $JOIN keyed-write,$LARGE,flip=8			=> $JOINED ENDED
		$SIGNS $JOIN write,sector=512 read,sector=512 keyed-write,sector=1024,$LARGE \
			keyed-read,sector=1024,$LARGE hang-up		=> $JOINED OK OK OK OK OK
	END
	expect_counted $(($(forgeries 8 | wc -w) + 2))
	expect_zeroes target "$backing" 0 $((512 * 512))
	expect_pattern $((1024 * 512)) 65536
}

# shellcheck disable=SC2046
target_refuses_forged_credits()
{
	export_with_key
	expect_forgeries_refused "$SIGNS credits" "flush credit,credits=2,% wait" "OK SENT ENDED" \
		$(forgeries 6) sends=2
	expect_outcomes <<-END
		$SIGNS credits $JOIN flush flush credit,trailer_flags=1,mac^1 wait \
			=> $JOINED OK OK SENT ENDED
		$SIGNS credits $JOIN flush flush credit,trailer_flags=1 flush hang-up \
			=> $JOINED OK OK SENT OK OK
		# The target's own note is signed too.
		$SIGNS credits $JOIN credit credit await-credit flush hang-up \
			=> $JOINED SENT SENT OK OK OK
	END
}

# shellcheck disable=SC2046
target_refuses_forged_pings()
{
	export_with_key
	expect_forgeries_refused "$SIGNS" "ping ping,%" "OK ENDED" $(forgeries 100) sends=2
}

# The connection that the FENCE names goes on.
# shellcheck disable=SC2046
target_refuses_forged_fences()
{
	export_with_key
	expect_forgeries_refused "$SIGNS" "switch $JOIN ping fence,% switch flush hang-up" \
		"OK $JOINED OK ENDED OK OK OK" $(forgeries 100)
	expect_outcomes <<-END
		$SIGNS $JOIN switch $JOIN fence switch wait \
			=> $JOINED OK $JOINED (OK|TRY_AGAIN) OK ENDED
	END
}

# shellcheck disable=SC2046
target_refuses_forged_detaches()
{
	export_with_key
	expect_forgeries_refused "$SIGNS" "ping detach,%" "OK ENDED" $(forgeries 100)
	expect_outcomes <<-END
		$SIGNS $JOIN ping detach			=> $JOINED OK ENDED
		$SIGNS attach,uuid=7,flags=$RESUME		=> REVOKED
	END
}

# Each has the right signature. The byte is in the trailer, which only the mac covers.
# shellcheck disable=SC2046
target_refuses_forged_attaches()
{
	local edit

	export_with_key
	expect_forgeries_refused "$SIGNS" "attach attach,%" "INVALID ENDED" $(forgeries 502) sends=2
	{
		echo "$SIGNS $JOIN hang-up => $JOINED OK"
		for edit in $(forgeries 502); do
			echo "$SIGNS hello,nonce=0 attach attach attach,flags=$TAKEOVER,$edit" \
				"=> OK HELD HELD ENDED"
		done
		cat <<-END
			$SIGNS $JOIN hang-up				=> $JOINED OK
			$SIGNS attach attach,flags=$TAKEOVER queue hang-up => HELD OK OK OK
			$SIGNS attach,uuid=7,flags=$RESUME		=> REVOKED
		END
	} | expect_outcomes
}

target_keeps_to_the_first_key()
{
	add_key target right
	add_key target other
	configure_export data device="$(null_disk)" allow=any,any+key=right,any+key=other shared=1
	expect_outcomes <<-END
		$SIGNS former=other discover attach,as_former=1	=> OK WRONG_KEY
		$SIGNS discover attach,signed=0			=> OK (NEEDS|WRONG)_KEY
		$SIGNS discover attach				=> OK OK
		key=other signing attach			=> OK
		signing attach					=> OK
	END
}

target_tells_damage_from_forgery()
{
	local join=${JOIN/hello/hello,features=$CHECKSUM}

	export_with_key
	expect_outcomes <<-END
		$SIGNS $CREATE					=> $JOINED OK
		$SIGNS $join write,flip=8			=> $JOINED ENDED
		$SIGNS $join write,trailer_checksum^1		=> $JOINED ENDED
		$SIGNS $join write,mac^1			=> $JOINED ENDED
		$SIGNS $join write,sector=8 read,sector=8 hang-up => $JOINED OK OK OK
	END
	expect_counted 1 2
	expect_zeroes target "$backing" 0 4096
}

target_refuses_stripped_features()
{
	export_with_key shared=1
	configure_export secret device="$(null_disk)" allow=any key=right encrypt=1
	expect_outcomes <<-END
		$SIGNS hello,strip_request=$SIGNING attach	=> NO_SIGNING WRONG_KEY
		$SIGNS hello,strip_answer=$SIGNING attach	=> NO_SIGNING WRONG_KEY
		$ENCRYPTS hello,strip_request=$ENCRYPT attach	=> NO_ENCRYPT WRONG_KEY
		export=secret $ENCRYPTS hello,strip_request=$ENCRYPT attach => NO_ENCRYPT WRONG_KEY
		export=secret $ENCRYPTS hello,strip_answer=$ENCRYPT attach => NO_ENCRYPT WRONG_KEY
		$SIGNS hello attach				=> OK OK
		export=secret $ENCRYPTS hello attach		=> OK OK

		# Hosts that cannot encrypt, or would do so without the rest
		export=secret key=right attach			=> NEEDS_CIPHER
		export=secret $SIGNS attach attach,flags=$TRIAL	=> NEEDS_CIPHER NEEDS_CIPHER
		export=secret key=right encrypt hello attach	=> NO_ENCRYPT NEEDS_CIPHER
		export=secret signing encrypt attach		=> NEEDS_KEY
		$ENCRYPTS attach				=> NO_CIPHER
	END
}

# The grant alone would let them in.
encryption_admits_nobody_without_a_key()
{
	add_key target right
	configure_export data device="$(null_disk)" allow=any,any+key=right
	expect_outcomes <<-END
		signing encrypt attach				=> NEEDS_KEY
		signing attach					=> OK
	END
}

# shellcheck disable=SC2086 # a list
target_refuses_forged_data()
{
	local step=write

	[[ $1 == small ]] || step=keyed-write,$LARGE
	export_with_key encrypt=1
	# The two bytes are in the number and in the icv.
	expect_forgeries_refused "$ENCRYPTS" "$step,%" ENDED $DATA_FORGERIES flip=40 flip=63
	expect_outcomes <<<"$ENCRYPTS $JOIN $step ${step/write/read} => $JOINED OK OK"
	expect_pattern 0 4096
}

# The peer decrypts every read, and ends if any key and number come twice.
target_encrypts_under_new_numbers()
{
	local reads="read keyed-read,$LARGE read,length=1024,copies=4,stride=1"
	local read="OK OK ANSWERED" attach=attach,uuid=7,queues=2

	export_with_key encrypt=1
	expect_outcomes <<-END
		$ENCRYPTS hello,nonce=0,features=$CHECKSUM $attach keyed-write,$LARGE $reads \
			queue,index=1 $reads hang-up		=> OK OK OK $read OK $read OK
		$ENCRYPTS hello,nonce=0,features=$CHECKSUM $attach $reads \
			write,sector=99999 read,sector=99999 $reads \
			=> OK OK $read (OUT_OF_RANGE ){2}$read
	END
	expect_pattern 0 65536
}

# From a host that has the key. None of these is a forgery.
target_survives_odd_encrypted_commands()
{
	local range=OUT_OF_RANGE row="$ENCRYPTS $JOIN"

	export_with_key encrypt=1
	expect_outcomes <<-END
		$ENCRYPTS $CREATE					=> $JOINED OK
		$row write,length=0 keyed-write,sector=99999 read,length=0 flush hang-up \
			=> $JOINED $range $range $range OK OK
		$row write,flags=0x80 keyed-write,flags^0x80 discard write-zeroes hang-up \
			=> $JOINED NOT_SUPPORTED NOT_SUPPORTED OK OK OK
		$row write,payload=3584					=> $JOINED ENDED
		$row keyed-write,length=66048				=> $JOINED ENDED
		$row keyed-write,rkey^1					=> $JOINED ENDED
		$row keyed-read,rkey^1					=> $JOINED ENDED
		$row keyed-write,sector=2048,length=512 read,sector=2048,length=512 hang-up \
			=> $JOINED OK OK OK
	END
	expect_counted 0
	expect_zeroes target "$backing" 0 $MiB
}

only_the_former_key_moves_an_attachment()
{
	local move="hello,nonce=0 attach,uuid=7,flags=$((RESUME | REKEY))" new="key=new signing"

	add_key target right
	add_key target new
	add_key target other
	configure_export data device="$(null_disk)" \
		allow=any,any+key=right,any+key=new,any+key=other
	expect_outcomes <<-END
		$SIGNS $CREATE					=> $JOINED OK
		$new $move					=> OK WRONG_KEY
		$new former=new $move				=> OK WRONG_KEY
		$new former=other $move				=> OK WRONG_KEY
		$new former=right $move,former^1		=> OK WRONG_KEY
		$new former=right $move,former_earlier=1	=> OK WRONG_KEY
		$new former=right $move,for_another_key=1	=> OK WRONG_KEY
		$new former=right attach,uuid=7,flags=$RESUME	=> WRONG_KEY
		key=new former=right $move			=> OK INVALID
		signing $move					=> OK (NEEDS_KEY|WRONG_KEY|INVALID)

		$SIGNS $JOIN hang-up				=> $JOINED OK
		$new former=right $move write hang-up		=> OK OK OK OK
		$SIGNS attach,uuid=7,flags=$RESUME		=> WRONG_KEY
		$new $move hang-up				=> OK OK OK
		$new $JOIN read					=> $JOINED OK

		# From no key at all
		attach,uuid=9 queue hang-up			=> OK OK OK
		$new attach,uuid=9,flags=$RESUME		=> WRONG_KEY
		$new former=right ${move/uuid=7/uuid=9}		=> OK WRONG_KEY
		$new ${move/uuid=7/uuid=9} hang-up		=> OK OK OK
		attach,uuid=9,flags=$RESUME			=> (NEEDS|WRONG)_KEY
	END
}

trial_changes_nothing()
{
	local new="key=new signing"

	add_key target right
	add_key target new
	add_key target reader
	configure_export data device="$(null_disk)" \
		allow=any+key=right,any+key=new,any+key=reader+ro
	expect_outcomes <<-END
		$SIGNS $CREATE					=> $JOINED OK
		key=wrong signing attach,flags=$TRIAL		=> WRONG_KEY
		signing attach,flags=$TRIAL			=> NEEDS_KEY
		export=other $new attach,flags=$TRIAL		=> NO_EXPORT
		key=reader signing attach,flags=$TRIAL		=> MAY_ONLY_READ
		key=reader signing attach,flags=$((TRIAL | RO))	=> OK

		$new attach,flags=$TRIAL fence,early=1 attach	=> OK INVALID HELD
		$new attach,flags=$((TRIAL | TAKEOVER))		=> OK
		$new former=right attach,uuid=7,flags=$((TRIAL | RESUME | REKEY)) => OK
		$new former=new attach,uuid=7,flags=$((TRIAL | RESUME | REKEY)) => WRONG_KEY
		$SIGNS attach,uuid=7,flags=$((TRIAL | RESUME)) detach => OK ENDED
		$new attach,uuid=7,flags=$RESUME		=> WRONG_KEY
		$SIGNS $JOIN write hang-up			=> $JOINED OK OK
	END
	attachments_are 1
}

# The peer against the node

# Ends the first connection with a write under way, and is no forgery.
BREAK=write,times=1,tag=65535
DISTRUSTED='Key was rejected by service struck=[1-9][0-9]*'

# fate signed|encrypted CONNECTS FORGED STRUCK: the data is right
fate()
{
	local forged=" forged=$3"

	echo "$1 intact connects=$2 errors=0${forged% forged=0} struck=$4"
}

# expect_node_to_refuse signed|encrypted STEP EDIT...: each strikes on the second connection, so
# that there is an earlier one. In the control, an honest message of that kind costs nothing,
# and the node stays until a later PING is answered with the wrong op.
expect_node_to_refuse()
{
	local row="key=right: $SIGNS" step=$2,attaches=2,times=1 edit

	[[ $1 == signed ]] || row="key=right,encrypt: $ENCRYPTS"
	[[ $2 != credit ]] || row+=" credits"
	[[ $2 != keyed-* ]] && row+=" $BREAK" || row+=" keyed-$BREAK"
	add_key node right
	{
		echo "$row $step ping,attaches=2,after=1,times=1,op=5 => $(fate "$1" 3 0 3)"
		for edit in "${@:3}"; do
			echo "$row $step,$edit => $(fate "$1" 3 1 2)"
		done
	} | expect_fates
	expect_no_io_error
}

# Were the node to take one, it would read wrong data, or lose a write.
node_refuses_a_few_forgeries()
{
	local signed="key=right: $SIGNS" encrypted="key=right,encrypt: $ENCRYPTS"

	add_key node right
	expect_fates <<-END
		$signed read,times=1,data^1,mac^1		=> $(fate signed 2 1 1)
		$signed keyed-write,times=1,pretend=1,counter+-1 => $(fate signed 2 1 1)
		$encrypted read,times=1,ciphertext^1		=> $(fate encrypted 2 1 1)
		$encrypted keyed-read,times=1,ciphertext^1	=> $(fate encrypted 2 1 1)
		$encrypted keyed-write,times=2,status=12	=> $(fate encrypted 1 0 2)
		$signed hello,strip_answer=$SIGNING		=> $DISTRUSTED
	END
	expect_no_io_error
}

# shellcheck disable=SC2046
node_refuses_forged_completions()
{
	expect_node_to_refuse signed read $(forgeries 8 | xargs printf 'data^1,%s\n') sends=2
	expect_fates <<-END
		key=right: $SIGNS write,times=1,pretend=1,mac^1		=> $(fate signed 2 1 1)
		key=right: $SIGNS keyed-read,times=1,data^1,mac^1	=> $(fate signed 2 1 1)
		key=right: $SIGNS keyed-read,times=1,flip=2		=> $(fate signed 2 1 1)
		key=right,encrypt: $ENCRYPTS write,times=1,pretend=1,mac^1 \
			=> $(fate encrypted 2 1 1)

		# The controls: signing alone does not cover the data.
		key=right: $SIGNS read,data^1		=> signed WRONG connects=1 errors=0 struck=1
		key=right: $SIGNS write,pretend=1	=> signed WRONG connects=1 errors=0 struck=1

		key=right,checksum: $SIGNS read,times=1,mac^1		=> $(fate signed 2 1 1)
		key=right,checksum: $SIGNS read,times=1,flip=8 \
			=> signed intact connects=2 errors=1 struck=1
	END
}

# No completion follows, so only the forgery can end the connection, and be counted.
# shellcheck disable=SC2046
node_refuses_forged_credits()
{
	expect_node_to_refuse signed credit \
		$(forgeries 8 | xargs printf 'alone=1,%s\n') alone=1,sends=2
}

# shellcheck disable=SC2046
node_refuses_forged_pings()
{
	expect_node_to_refuse signed ping $(forgeries 400) sends=2
}

# shellcheck disable=SC2046
node_refuses_forged_fences()
{
	expect_node_to_refuse signed fence $(forgeries 400)
}

# The answer that follows a signed TRY_AGAIN, on the way to the second connection
node_refuses_forged_attaches()
{
	local row="key=right: $SIGNS $BREAK attach,attaches=1,times=1,refusal=6" edit

	row+=" attach,attaches=1,after=1,times=1"
	add_key node right
	{
		echo "$row => $(fate signed 2 0 3)"
		for edit in $(forgeries 502); do
			echo "$row,$edit => $(fate signed 2 1 3)"
		done
	} | expect_fates
	expect_no_io_error
}

# shellcheck disable=SC2086 # a list
node_refuses_forged_data()
{
	local step=read

	[[ $1 == small ]] || step=keyed-read
	expect_node_to_refuse encrypted $step $DATA_FORGERIES flip=24 flip=47
}

node_refuses_stripped_features()
{
	local refused='Operation not supported struck=[1-9][0-9]*' insists=key=right,encrypt

	add_key node right
	expect_fates <<-END
		key=right: $SIGNS hello,strip_request=$SIGNING		=> $DISTRUSTED
		key=right: $SIGNS hello,strip_answer=$SIGNING		=> $DISTRUSTED
		$insists: $ENCRYPTS hello,strip_request=$ENCRYPT	=> $refused
		$insists: $ENCRYPTS hello,strip_answer=$ENCRYPT		=> $refused
		$insists: $ENCRYPTS hello,strip_answer=$SIGNING		=> $DISTRUSTED|$refused
		key=right: $ENCRYPTS hello,strip_request=$ENCRYPT	=> $refused

		# Targets that cannot encrypt, and a node that has no key
		$insists: key=right hello	=> $refused
		$insists: $SIGNS hello		=> $refused
		encrypt: $ENCRYPTS hello	=> Required key not available struck=0

		# The controls. The last node learns that it must encrypt.
		key=right: key=right		=> intact connects=1 errors=0 struck=0
		key=right: $SIGNS		=> $(fate signed 1 0 0)
		key=right: $ENCRYPTS		=> $(fate encrypted 1 0 0)
	END
}

# The peer ends if any key and number come twice. Its own nonce never changes. A volatile
# disk has the data only if the node has replayed the write.
node_encrypts_under_new_numbers()
{
	local row="key=right,encrypt: $ENCRYPTS hello,nonce=0" size

	add_key node right
	for size in '' keyed-; do
		cat <<-END
			$row ${size}write,times=3,status=12		=> $(fate encrypted 1 0 4)
			$row ${size}write,times=2,tag=65535		=> $(fate encrypted 3 0 5)
			$row volatile ${size}read,times=2,tag=65535	=> $(fate encrypted 3 0 5)
		END
	done | expect_fates
	# The replay itself meets AGAIN.
	row+=" volatile keyed-read,times=1,tag=65535 keyed-write,attaches=2,times=2,status=12"
	expect_fates <<<"$row => $(fate encrypted 2 0 5)"
	expect_no_io_error
}

# The peer checks every mac, icv and number, with several entries to a message, and two queues.
node_works_with_the_peer()
{
	local port disk

	add_key node right
	start_peer "$SIGNS" "$SIGNS credits" "$ENCRYPTS" "$ENCRYPTS credits"
	without_cluster_key node
	for port in $(seq "$PORT" $((PORT + 3))); do
		disk=$(attach_spec "${ADDR[target]}:$port/data,as=peer$port,key=right,queues=2")
		run_fio node "$disk" "${FIO_VERIFY[@]}" --name=control --iodepth=16 \
			--iodepth_batch_submit=4 --bssplit=512/30:4k/40:16k/20:128k/10
		expect_one_connection "$disk"
	done
	on node remove_volumes
	still_running peer
}

# The switch between the node and the target

# connect_with none|signed|encrypted: sets $backing and $disk
connect_with()
{
	need_switch
	backing=$(null_disk)
	case $1 in
	none)
		disk=$(connect_keyless "$backing")
		;;
	signed)
		disk=$(connect "$backing")
		;;
	encrypted)
		export_disk data "$backing" --encrypt
		disk=$(attach data)
		;;
	esac
	expect_eq "the protection at each end" \
		"$(volume_file "$disk" protection) $(attachment_file protection)" "$1 $1"
}

# expect_recovery TARGET_ERRORS NODE_ERRORS: each has cost one connection
expect_recovery()
{
	expect_counted "$1"
	expect_eq "the node's auth errors" "$(volume_file "$disk" stats/auth_errors)" "$2"
	await "$disk" path0/connects $((1 + $1 + $2))
	expect_no_io_error
}

TEXT=known-plaintext

# Runs on a host. move_text write|read DISK BYTES TEXT FOLDER
move_text()
{
	head -c "$3" <(yes "$4" || true) >"$5/text"
	if [[ $1 == write ]]; then
		dd if="$5/text" of="$2" bs="$3" oflag=direct conv=nocreat status=none
	else
		dd if="$2" of="$5/got" bs="$3" count=1 iflag=direct status=none
		cmp "$5/text" "$5/got"
	fi
}

# wire_shows_data signed|encrypted yes|no
wire_shows_data()
{
	local file=$CASE_DIR/packets bytes op seen

	connect_with "$1"
	for bytes in 4096 $MiB; do
		for op in write read; do
			capture "$file"
			on node move_text $op "$disk" "$bytes" $TEXT "$WORK"
			mend capture
			(($(stat -c %s "$file") > bytes)) || fail "the capture lacks the $op"
			grep -qaF $TEXT "$file" && seen=yes || seen=no
			expect_eq "whether a $op of $bytes bytes shows on the wire" $seen "$2"
		done
		on target move_text read "$backing" "$bytes" $TEXT "$WORK"
	done
}

# sector_changed_in_flight none|signed|encrypted
sector_changed_in_flight()
{
	local meant=$MiB moved=$((MiB + 4096)) sum

	connect_with "$1"
	meddle node sector
	sum=$(write_random node "$disk" $meant 512)
	expect_meddled
	if [[ $1 == none ]]; then
		expect_data target "$backing" $moved 512 "$sum"
		expect_zeroes target "$backing" $meant 512
		expect_recovery 0 0
	else
		expect_data target "$backing" $meant 512 "$sum"
		expect_zeroes target "$backing" $moved 512
		expect_recovery 1 0
	fi
}

# data_changed_in_flight signed|encrypted BYTES: of a write, and then of a read. That a
# signed connection lets both through is the control.
data_changed_in_flight()
{
	local written stored got

	connect_with "$1"
	meddle node data
	written=$(write_random node "$disk" 0 "$2")
	expect_meddled
	stored=$(checksum target "$backing" 0 "$2")
	meddle target data
	got=$(checksum node "$disk" 0 "$2")
	expect_meddled
	if [[ $1 == signed ]]; then
		[[ $stored != "$written" && $got != "$stored" ]] || fail "the data is unchanged"
		expect_recovery 0 0
	else
		expect_eq "what was stored, and read" "$stored $got" "$written $written"
		expect_recovery 1 1
	fi
}

run_cases \
	target_refuses_forged_commands \
	"target_refuses_forged_data "{small,large} \
	target_refuses_stripped_features \
	only_the_former_key_moves_an_attachment \
	node_refuses_a_few_forgeries \
	--extended \
	target_refuses_forged_{credits,pings,fences,detaches,attaches} \
	target_keeps_to_the_first_key \
	target_tells_damage_from_forgery \
	target_encrypts_under_new_numbers \
	target_survives_odd_encrypted_commands \
	encryption_admits_nobody_without_a_key \
	trial_changes_nothing \
	node_works_with_the_peer \
	node_refuses_forged_{completions,credits,pings,fences,attaches} \
	"node_refuses_forged_data "{small,large} \
	node_refuses_stripped_features \
	node_encrypts_under_new_numbers \
	"wire_shows_data signed yes" \
	"wire_shows_data encrypted no" \
	"sector_changed_in_flight "{none,signed,encrypted} \
	"data_changed_in_flight "{signed,encrypted}" "{4096,262144}
