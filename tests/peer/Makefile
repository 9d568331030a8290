# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/rblk-peer. A relative O is taken from this directory.

O ?= ../../build
CFLAGS ?= -O2 -g

peer_cflags := -std=gnu11 -D_GNU_SOURCE -I../../include -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers

$(O)/rblk-peer: $(wildcard *.[ch]) ../../include/uapi/rblk_wire.h Makefile
	@mkdir -p $(@D)
	$(CC) $(peer_cflags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) \
		-lrdmacm -libverbs -lsodium -lcrypto -lisal

# For scripts/lint.
print-cflags:
	@echo $(peer_cflags)

.PHONY: print-cflags
