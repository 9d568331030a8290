#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What protects a connection, as the tool's user meets it. forgery.sh tries the guards
# themselves, and the variant "encrypt" repeats the tests of the data path and of recovery.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/lib/tool.sh
. "$TESTS/selftests/lib/tool.sh"
# shellcheck source=tests/selftests/lib/memory.sh
. "$TESTS/selftests/lib/memory.sh"

# expect_protection WORD: as each end shows it
expect_protection()
{
	expect_success node status --json
	expect_json '.volumes[0].protection' "\"$1\""
	expect_success target status
	expect_match "the status" "$stdout" "PROTECTION.*connected .* $1"
}

# expect_auth_errors NODE TARGET
expect_auth_errors()
{
	expect_eq "the node's count" "$(volume_file "$disk" stats/auth_errors)" "$1"
	expect_eq "the target's count" \
		"$(on_sh target 'cat /sys/class/rblk_target/attachment*/auth_errors')" "$2"
}

# The strict mode also checks that no cipher touches memory which the adapter owns.
changed_data_is_sent_again()
{
	local length count=0

	strict_mode cx3
	backing=$(null_disk)
	export_disk data "$backing" --encrypt
	disk=$(attach data)
	expect_protection encrypted
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
	expect_one_connection "$disk"

	for length in $((8 * KiB)) $((128 * KiB)); do
		inject node flip_data 1,1
		sum=$(write_random node "$disk" 0 $length)
		expect_data target "$backing" 0 $length "$sum"
		inject target flip_data 1,1
		expect_data node "$disk" 0 $length "$sum"
		count=$((count + 1))
		expect_auth_errors $count $count
	done
	expect_success node status
	expect_match "the status" "$stdout" "data: 2 messages failed authentication"
}

count_refusals()
{
	on_sh target 'dmesg | grep -c "which does not encrypt" || true'
}

# Each end gets what it demands, or no connection.
neither_end_settles_for_less()
{
	local refusals

	backing=$(null_disk)
	export_lasting "$backing"
	expect_refusal 1 "does not encrypt.*--encrypt" node attach "${ADDR[target]}/data,encrypt"
	disk=$(attach data)
	expect_protection signed
	restart_export "$backing" --encrypt
	await "$disk" path0/error ".*now encrypts.*attach it again"
	on node rblk detach --force data
	on target rblk evict data "$(on node uname -n)"
	refusals=$(count_refusals)
	((refusals)) || fail "the target did not log why the volume waits"

	disk=$(attach data)
	expect_eq "the refusals in the target's log" "$(count_refusals)" "$refusals"
	expect_refusal 1 "needs a key for every grant" target set data key=none
	restart_export "$backing"
	await "$disk" path0/error ".*does not encrypt.*"
	restart_export "$backing" --encrypt
	await "$disk" state live
	expect_working "$disk" "$backing"
}

a_new_key_brings_no_encryption()
{
	local key="<(printf '%064d\n' 1)"

	connect_lasting
	restart_export "$backing" --encrypt
	on_sh target "rblk set data key=$key"
	expect_failure "now encrypts.*attach it again" on_sh node "rblk set data key=$key"
}

it_needs_a_key()
{
	backing=$(null_disk)
	expect_refusal 2 "--encrypt needs a key" target export data "$backing" --allow any \
		--key none --encrypt
	disk=$(connect_keyless "$backing")
	expect_protection none
	expect_refusal 1 "encryption needs a key" node attach --key none \
		"${ADDR[target]}/data,as=other,encrypt"
}

# A checksum would tell of the plaintext, and a poller cannot sleep in the cipher.
other_options_give_way()
{
	backing=$(null_disk)
	export_disk data "$backing" --encrypt
	disk=$(attach data,encrypt,checksum,poll_queues=1)
	expect_eq "the polled queues" "$(volume_file "$disk" poll_queues)" 0
	expect_eq "the largest request" "$(volume_file "$disk" max_io)" $((256 * KiB))
	expect_working "$disk" "$backing"
	expect_eq "the same attach again" "$(attach data,encrypt,checksum,poll_queues=1)" "$disk"
}

goes_on_with_nothing_to_borrow()
{
	local idle

	backing=$(null_disk)
	export_disk data "$backing" --encrypt
	disk=$(attach data)
	write_file target /sys/module/rblk_target/parameters/memory_mib 1
	idle=$(memory_used)
	verify "$disk" "$backing" "${FIO_MIXED[@]}"
	expect_between "the bytes in use" "$(memory_used)" 1 "$idle"
	expect_one_connection "$disk"
}

# The generic cipher reads and writes its lists in another order than AES-NI's.
without_aes_ni()
{
	local host align=12

	for host in target node; do
		on_sh $host '[[ ! -d /sys/module/aesni_intel ]] || rmmod aesni_intel' ||
			skip "the cipher is in use"
	done
	backing=$(null_disk)
	defer on target remove_exports
	on target rblk export data "$backing" --allow any --encrypt
	disk=$(attach data)
	expect_match "the ciphers" "$(on node cat /proc/crypto)" "gcm_base"
	takes_odd_buffers "$disk" || align=1536
	run_fio node "$disk" "${FIO_VERIFY[@]}" "${FIO_MIXED[@]}" --iomem_align=$align
	expect_working "$disk" "$backing"
}

run_cases \
	changed_data_is_sent_again \
	--extended \
	neither_end_settles_for_less \
	a_new_key_brings_no_encryption \
	it_needs_a_key \
	other_options_give_way \
	goes_on_with_nothing_to_borrow \
	without_aes_ni
