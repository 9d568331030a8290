# SPDX-License-Identifier: GPL-2.0

# `make check`: these need no guest. They run side by side, so the longest come first.
CHECK_PROGS := \
	model.sh \
	config.sh \
	doctor-rules.sh \
	unit.sh \
	parsers.sh \
	check-rules.sh

TEST_PROGS := \
	filesystems.sh \
	data.sh \
	fast-path.sh \
	operations.sh \
	errors.sh \
	geometry.sh \
	access.sh \
	no-tool.sh \
	replies.sh \
	unload.sh \
	enforce.sh \
	reconnect.sh \
	fence.sh \
	cache.sh \
	ownership.sh \
	identity.sh \
	pressure.sh \
	cluster-key.sh \
	exports.sh \
	drift.sh \
	slips.sh \
	stacks.sh \
	udev.sh \
	first-release.sh \
	chaos.sh

# Only `make test-full` runs these.
TEST_PROGS_EXTENDED := \
	keys.sh \
	checksum.sh \
	memory.sh \
	sharing.sh \
	mistakes.sh \
	doctor.sh \
	tool.sh \
	watch.sh \
	check.sh \
	priority.sh \
	multipath.sh \
	hung-disk.sh \
	polling.sh \
	fabric.sh \
	strict.sh \
	bad-initiator.sh \
	bad-target.sh \
	reboot.sh \
	apply.sh \
	endurance.sh \
	scale.sh

# These put rblk together with other software, which takes long; one kernel is enough.
SYSTEM_PROGS := \
	tape.sh \
	many-nodes.sh \
	many-targets.sh \
	bench-hosts.sh \
	boot.sh \
	initramfs.sh \
	packages.sh \
	ofed.sh

# What `make test` repeats on the older kernel: the main job, and the parts
# that lean hardest on interfaces that have changed since.
CORE_PROGS := \
	filesystems.sh \
	operations.sh

# What `make test-full` repeats with each variant of the fabric
FABRIC_PROGS := \
	data.sh \
	reconnect.sh \
	multipath.sh \
	fence.sh

# What it repeats on the debug kernel, which is four times slower: the data paths,
# teardown, and the target's checks.
DEBUG_PROGS := \
	data.sh \
	polling.sh \
	unload.sh \
	enforce.sh \
	fence.sh \
	ownership.sh \
	identity.sh \
	leaks.sh

run_tests:
	@../run $(TEST_PROGS)

.PHONY: run_tests
