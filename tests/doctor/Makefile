# SPDX-License-Identifier: GPL-2.0
# Builds the doctor's gathering and rules around a made-up kernel, under ASan and
# UBSan. A relative O is taken from this directory.

O ?= ../../build/doctor
CFLAGS ?= -Og -g
PKG_CONFIG ?= pkg-config

tool := ../../userspace
libraries := json-c libkmod libmnl
sanitize := -fsanitize=address,undefined -fno-sanitize-recover=all

# All but the file that talks to the real kernel.
sources := $(wildcard *.c) attr.c field.c format.c json.c list.c message.c spec.c text.c \
	$(filter-out kernel.c,$(notdir $(wildcard $(tool)/doctor/*.c)))
vpath %.c $(addprefix $(tool)/,doctor out util) ../../drivers/common
objects := $(sources:%.c=$(O)/%.o)

doctor_cflags := -std=gnu11 -D_GNU_SOURCE -I$(tool) -I../../include \
	-I../../drivers -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(libraries)))

$(O)/rblk-examine: $(objects)
	$(CC) $(sanitize) $(CFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(libraries))

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(doctor_cflags) $(sanitize) $(CFLAGS) -MMD -MP -c -o $@ $<

# For scripts/lint.
print-cflags:
	@echo $(doctor_cflags)

-include $(objects:.o=.d)

.PHONY: print-cflags
