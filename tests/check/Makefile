# SPDX-License-Identifier: GPL-2.0
# Builds the judging half of "rblk check", under ASan and UBSan.

O ?= ../../build/check
CFLAGS ?= -Og -g

tool := ../../userspace
sources := main.c $(addprefix $(tool)/,check/ramp.c check/result.c check/tape.c \
	out/json.c util/field.c util/format.c util/message.c)
cflags = $(patsubst -I.%,-I$(tool)/.%,$(shell $(MAKE) -s --no-print-directory -C $(tool) print-cflags))

$(O)/rblk-replay: $(sources) $(wildcard $(tool)/*.h $(tool)/*/*.h) Makefile
	@mkdir -p $(@D)
	$(CC) $(cflags) $(CFLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all \
		-o $@ $(sources) $(shell pkg-config --libs json-c) -lm

# For scripts/lint.
print-cflags:
	@echo $(cflags)

.PHONY: print-cflags
