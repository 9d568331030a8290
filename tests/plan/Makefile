# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/rblk, and $(O)/rblk-plan from the same objects. O must be absolute.

O ?= $(abspath ../../build)
CFLAGS ?= -O2 -g

tool = $(MAKE) -s --no-print-directory -C ../../userspace O=$(O)
cflags = $(patsubst -I.%,-I../../userspace/.%,$(shell $(tool) print-cflags))
tools = $(shell $(tool) --eval 'print-it: ; @echo $$($(1))' print-it)

$(O)/rblk-plan: main.c $(O)/rblk
	@$(CC) $(cflags) $(CFLAGS) -o $@ $< $(filter-out %/userspace/main.o,$(call tools,objects)) \
		$(call tools,tool_libs)

$(O)/rblk: FORCE
	@$(tool)

# For scripts/lint.
print-cflags:
	@echo $(cflags)

.PHONY: FORCE print-cflags
