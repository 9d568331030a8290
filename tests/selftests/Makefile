# SPDX-License-Identifier: GPL-2.0

# `make check`: these need no guest. They run side by side, so the longest come first.
CHECK_PROGS := \
	model.sh \
	config.sh \
	doctor-rules.sh \
	unit.sh \
	parsers.sh \
	check-rules.sh \
	minimum.sh \
	vectors.sh \
	install.sh

# `make test` runs the core of these, in one boot.
TEST_PROGS := \
	filesystems.sh \
	data.sh \
	operations.sh \
	errors.sh \
	geometry.sh \
	checksum.sh \
	access.sh \
	replies.sh \
	enforce.sh \
	cluster-key.sh \
	tool.sh \
	exports.sh \
	drift.sh \
	slips.sh \
	udev.sh \
	first-release.sh \
	fast-path.sh \
	depth.sh \
	no-tool.sh \
	unload.sh \
	reconnect.sh \
	multipath.sh \
	fence.sh \
	cache.sh \
	replay.sh \
	reload.sh \
	scripts.sh \
	pools.sh \
	snapshots.sh \
	ownership.sh \
	fencing.sh \
	absence.sh \
	reservations.sh \
	identity.sh \
	pressure.sh \
	keys.sh \
	encryption.sh \
	rekey.sh \
	forgery.sh \
	stacks.sh \
	bad-initiator.sh \
	bad-target.sh \
	qualify-refusals.sh \
	chaos.sh \
	priority.sh

# Only `make test-full` runs these.
TEST_PROGS_EXTENDED := \
	memory.sh \
	sharing.sh \
	mistakes.sh \
	doctor.sh \
	watch.sh \
	check.sh \
	hung-disk.sh \
	polling.sh \
	fabric.sh \
	firmware.sh \
	strict.sh \
	adapters.sh \
	offload.sh \
	reboot.sh \
	power-cuts.sh \
	pool-crashes.sh \
	move.sh \
	apply.sh \
	endurance.sh \
	scale.sh

# These put rblk together with other software, which takes long; one kernel is enough.
SYSTEM_PROGS := \
	tape.sh \
	slurm.sh \
	pacemaker.sh \
	pool-scale.sh \
	many-nodes.sh \
	many-targets.sh \
	bench-hosts.sh \
	qualify.sh \
	boot.sh \
	initramfs.sh \
	packages.sh \
	debian-11.sh \
	ofed.sh

# What `make test` repeats on the oldest kernel: the main job, and the parts
# that lean hardest on interfaces that have changed since.
OLDER_KERNEL_PROGS := \
	filesystems.sh \
	operations.sh

# What `make test-full` repeats with each variant of the fabric
FABRIC_PROGS := \
	data.sh \
	reconnect.sh \
	multipath.sh \
	fence.sh \
	replay.sh

# What it repeats on the debug kernel, which is four times slower: the data paths,
# teardown, and the target's checks.
DEBUG_PROGS := \
	data.sh \
	depth.sh \
	polling.sh \
	unload.sh \
	enforce.sh \
	fence.sh \
	replay.sh \
	ownership.sh \
	fencing.sh \
	reservations.sh \
	identity.sh \
	replies.sh \
	encryption.sh \
	rekey.sh \
	leaks.sh

run_tests:
	@../run --core $(TEST_PROGS)

.PHONY: run_tests
