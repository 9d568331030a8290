# SPDX-License-Identifier: GPL-2.0
# Builds the modules' parsers in user space, and the monitor's, under ASan and UBSan.
# A relative O is taken from this directory.

O ?= ../../build
CFLAGS ?= -O1 -g
RUNS ?= 10000000
SEED ?= 1

drivers := ../../drivers
tool := ../../userspace
fuzz_cflags := -std=gnu11 -D_GNU_SOURCE -I../../include -I$(drivers) -I$(tool) -Wall -Wextra \
	-Wshadow -Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all

common := ban-properties.c pr-properties.c state-properties.c text-properties.c wire-properties.c \
	$(wildcard *.h ../../include/*/*.h $(drivers)/common/*.[ch] $(tool)/pool/petition.[ch]) \
	Makefile

$(O)/rblk-properties: seeded.c $(common)
	@mkdir -p $(@D)
	$(CC) $(fuzz_cflags) $(sanitize) $(CFLAGS) -o $@ $(filter %.c,$^) -lz

$(O)/rblk-fuzzer: fuzzer.c $(common)
	@mkdir -p $(@D)
	clang $(fuzz_cflags) $(sanitize) -fsanitize=fuzzer $(CFLAGS) -o $@ $(filter %.c,$^) -lz

fuzz: $(O)/rblk-fuzzer
	$< -runs=$(RUNS) -seed=$(SEED) -max_len=1200 -len_control=0 -dict=words -artifact_prefix=$(O)/

# For scripts/lint.
print-cflags:
	@echo $(fuzz_cflags)

.PHONY: fuzz print-cflags
