#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A slip on the command line is answered with what was meant.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# answers STATUS REGEX ARGUMENT...
answers()
{
	local output status=0

	output=$(on node rblk "${@:3}" 2>&1) || status=$?
	expect_match "the answer to '${*:3}'" "$output" "$2"
	expect_eq "the exit status of '${*:3}'" $status "$1"
}

commands()
{
	answers 2 "did you mean 'rblk status'" stauts
	answers 2 "did you mean 'rblk detach'" dettach
	answers 2 "did you mean 'rblk attach'" ATTACH
	answers 2 "did you mean 'rblk discover'" disc
	answers 2 "did you mean 'rblk detach'" umount
	answers 2 "did you mean 'rblk --help'" help
	answers 2 "options follow the command" --json status
	answers 2 "unknown command 'xyzzy'; see" xyzzy
}

options()
{
	answers 2 "did you mean --read-only" attach --readonly
	answers 2 "did you mean --read-only" export --ro
	answers 2 "did you mean --persist" attach --persistent
	answers 2 "did you mean --force" detach -f
	answers 2 "did you mean 'no_path=VALUE', without dashes" attach --no-path=5
	answers 2 "did you mean 'checksum', without dashes" attach --checksum
	answers 2 "separated by commas" export a /dev/null --allow 192.0.2.2 192.0.2.3
	answers 0 "--read-only" attach --help
}

specs()
{
	local typed meant

	while IFS='|' read -r typed meant; do
		answers 2 "did you mean 'rblk attach $meant'\?" attach "$typed"
	done <<-'END'
		192.0.2.1:/data|192.0.2.1/data
		192.0.2.1:data,ro|192.0.2.1/data,ro
		[2001:db8::1]:/data|'\[2001:db8::1]/data'
		192.0.2.1,198.51.100.1/data,ro|192.0.2.1\+198.51.100.1/data,ro
		192.0.2.1:7341, 192.0.2.11:/data|192.0.2.1:7341\+192.0.2.11/data
		rblk://192.0.2.1/data/|192.0.2.1/data
		192.0.2.1/data:7341|192.0.2.1:7341/data
		192.0.2.1/data@192.0.2.2|192.0.2.1@192.0.2.2/data
		192.0.2.1/data,rw, read-only|192.0.2.1/data,ro
	END
	answers 2 "did you mean 'rblk attach 192.0.2.1/data'" attach 192.0.2.1 data
	answers 2 "did you mean 'rblk attach 192.0.2.1/data,ro'" attach 192.0.2.1/data ro
	answers 2 "prints a device, for mount" attach 192.0.2.1/data /mnt
	answers 2 "'rblk discover ADDR' lists them" attach 192.0.2.1:7340
	answers 2 "'rblk discover ADDR' lists them" attach 192.0.2.1:/dev/md0
	answers 2 "goes after --key" attach 192.0.2.1/data,key=/root/my.key
	answers 2 "with their dashes" attach 192.0.2.1/data,takeover
	answers 2 "leave out the export's name" discover 192.0.2.1/data
}

not_a_disk()
{
	on node touch "$WORK/my image.img"
	answers 1 "losetup .* '$WORK/my image.img'" export a "$WORK/my image.img" --allow any --key none
	answers 1 "disks, not folders" export a "$WORK" --allow any --key none
}

# What is accepted gets as far as the device.
values()
{
	local value

	for value in 192.0.2.2/2 192.0.2.0/2+ro any,10.0.0.1/1 2001:db8::/6; do
		answers 2 "is a digit of the prefix missing" export a /dev/null --allow $value
	done
	answers 2 "'any' admits all" export a /dev/null --allow 0.0.0.0
	for value in 192.0.2.2/24 0.0.0.0/0 fc00::/7 2001:db8::2/64 "192.0.2.2, 192.0.2.3"; do
		answers 1 "not a block device" export a /dev/null --key none --allow "$value"
	done
	for value in none 0 2; do
		answers 1 "not a block device" export a /dev/null --key none --allow any --lease $value
	done
	for value in LTO-8 "lto 8" lto10; do
		answers 1 "no volume is named selftest-absent" check selftest-absent --tape "$value"
	done
	answers 2 "takes lto5 to lto10" check selftest-absent --tape LTO-
}

run_cases \
	commands \
	options \
	specs \
	not_a_disk \
	values
