# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Drive tests/peer, whose script.h says how a fault is written. Only the tests
# that use the peer source this.

need_peer()
{
	on_sh "$1" 'command -v rblk-peer >/dev/null' || skip "rblk-peer is not on $1"
}

# add_key HOST NAME: the key that the peer knows as key=NAME
add_key()
{
	local id

	id=$(on_sh "$1" "printf %-32s $2 | keyctl padd logon rblk:$2 @u")
	defer on_sh "$1" "keyctl unlink $id @u >/dev/null"
}

# Runs on a host.
make_export()
{
	local setting

	[[ -d ${1%/*} ]] || modprobe rblk_target
	mkdir "$1"
	for setting in "${@:2}" enable=1; do
		echo "${setting#*=}" >"$1/${setting%%=*}"
	done
}

# configure_export NAME FILE=TEXT...: through configfs
configure_export()
{
	defer on target remove_exports
	on target make_export "$EXPORTS/$1" "${@:2}"
}

# read_table <TABLE: its rows are "QUESTION => REGEX", or comments. Sets the
# arrays questions and wanted.
read_table()
{
	local row

	questions=() wanted=()
	while read -r row; do
		[[ $row && $row != '#'* ]] || continue
		[[ $row =~ ^(.*[^[:space:]])[[:space:]]+'=> '(.*)$ ]] || fail "'$row' is not a row"
		questions+=("${BASH_REMATCH[1]}")
		wanted+=("${BASH_REMATCH[2]}")
	done
	((${#questions[@]})) || fail "the table is empty"
}

# expect_answers TEXT: it has a line for each row of that table, and the whole
# line matches
expect_answers()
{
	local -a answers
	local n wrong=''

	mapfile -t answers <<<"$1"
	for n in "${!questions[@]}"; do
		if [[ ${answers[n]-} =~ ^(${wanted[n]})$ ]]; then
			echo "${questions[n]} => ${answers[n]}"
		else
			wrong+=$'\n'"${questions[n]} => '${answers[n]-}', not '${wanted[n]}'"
		fi
	done
	[[ -z $wrong ]] || fail "wrong outcomes:$wrong"
}

# expect_outcomes <TABLE: of the initiator's scripts
expect_outcomes()
{
	local outcomes status=0

	read_table
	need_peer node
	outcomes=$(on node rblk-peer initiator "${ADDR[target]}" "${questions[@]}") ||
		status=$?
	expect_answers "$outcomes"
	expect_eq "the peer's status" $status 0
}

# start_bystander: a volume under a verified load, light enough to leave the
# peer some time. Others may share its export, "data", and its first MiB is idle.
start_bystander()
{
	backing=$(null_disk)
	export_disk data "$backing" --allow any --shared --key none
	bystander=$(attach data,as=bystander --key none)
	start_verified_load "$bystander" --offset=1M --numjobs=1 --iodepth=4 --rate_iops=60
}

expect_bystander_unharmed()
{
	expect_load_unharmed "$bystander"
	expect_one_connection "$bystander"
}
