# SPDX-License-Identifier: GPL-2.0
#
# See Documentation/dev/testing.rst.

MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := test

include selftests/Makefile

VARIANTS := siw force_mr encrypt cx3 cx5 x722 cxgb4 tiny

all-progs := $(TEST_PROGS) $(TEST_PROGS_EXTENDED)
runs-6.12 := $(CHECK_PROGS) -k 6.12 $(all-progs)
runs-6.1 := -k 6.1 $(all-progs)
runs-debug := -k debug $(DEBUG_PROGS)
runs-variants := -k 6.12 $(foreach variant,$(VARIANTS),-v $(variant) $(FABRIC_PROGS))
runs-system := -k 6.12 $(SYSTEM_PROGS)

# Of `make test-full`
PARTS := 6.12 6.1 debug variants system

check:
	@../scripts/deps build check
	@./run $(CHECK_PROGS)

test: deps
	@./run --core $(CHECK_PROGS) -k 6.12 $(TEST_PROGS) -k 5.10 $(OLDER_KERNEL_PROGS)

test-6.1: deps
	@./run --core -k 6.1 $(OLDER_KERNEL_PROGS)

test-full: deps
	@LAB_TIMEOUT=7200 ./run $(foreach part,$(PARTS),$(runs-$(part)))

demo: deps
	@./demo/run

demo-shell: deps
	@./demo/run --shell

bench: deps
	@./bench/run count
	@./bench/run verbs
	@./bench/run clock
	@./bench/neighbour
	@./bench/replay
	@./bench/pool

bench-hosts:
	@./bench/run hosts

qualify:
	@./qualify/run

bench-faults: deps
	@./bench/faults
	@./bench/power-cut

chaos: deps
	@./chaos/run

fuzz:
	@../scripts/deps build fuzz
	@$(MAKE) -C fuzz fuzz

deps:
	@../scripts/deps build check lab

.PHONY: check test test-6.1 test-full demo demo-shell bench bench-hosts qualify bench-faults chaos fuzz deps
