# SPDX-License-Identifier: GPL-2.0
# Builds each NAME.c here into the cmocka program $(O)/NAME, under ASan and UBSan.
# A test includes the source that it tests. A relative O is taken from this directory.

O ?= ../../build/unit
CFLAGS ?= -Og -g

unit_cflags := -std=gnu11 -D_GNU_SOURCE -I../../include -I../../drivers \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers
sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all
compile = $(CC) $(unit_cflags) $(sanitize) $(CFLAGS) -MMD -MP

programs := $(patsubst %.c,$(O)/%,$(wildcard *.c))

all: $(programs)

# The old program goes first, so that it cannot pass for a test that no longer builds.
$(programs): $(O)/%: %.c $(O)/lib/pick.o Makefile
	@rm -f $@
	$(compile) -o $@ $< $(O)/lib/pick.o -Wl,--wrap=_cmocka_run_group_tests -lcmocka -lz

$(O)/lib/pick.o: lib/pick.c Makefile
	@mkdir -p $(@D)
	$(compile) -c -o $@ $<

# For scripts/lint.
print-cflags:
	@echo $(unit_cflags)

-include $(programs:=.d)

.PHONY: all print-cflags
