# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/rblk. A relative O is taken from this directory.

O ?= ../build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

libraries := blkid json-c libibverbs libkmod libmnl libsodium libudev mount smartcols uuid zlib
# Not every distribution tells pkg-config of these.
plain-libraries := aio inih keyutils
plain-headers := libaio.h ini.h keyutils.h

# The parsers are the modules' own.
vpath %.c ../drivers/common
sources := $(wildcard *.c */*.c) acl.c convert.c pr.c roster.c spec.c state-format.c text.c
objects := $(sources:%.c=$(O)/userspace/%.o)

# The libraries' headers count as the system's, whose warnings are not ours.
tool_cflags = -std=gnu11 -D_GNU_SOURCE -I. -I../include -I../drivers \
	-Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(libraries)))
tool_libs = $(shell $(PKG_CONFIG) --libs $(libraries)) $(plain-libraries:%=-l%) -lm

$(O)/rblk: $(objects)
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs)

$(O)/userspace/%.o: %.c Makefile | check-libraries
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(tool_cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

check-libraries:
	@$(PKG_CONFIG) --exists $(libraries) && \
	$(CC) $(CPPFLAGS) $(plain-headers:%=-include %) -E - </dev/null >/dev/null 2>&1 || { \
		echo "The tool needs a compiler, pkg-config, and the development files of:" \
		     "$(libraries) $(plain-libraries)." >&2; \
		echo "'make deps' installs them." >&2; exit 1; }

# For scripts/lint.
print-cflags:
	@echo $(tool_cflags)

clean:
	rm -rf $(O)/rblk $(O)/userspace

-include $(objects:.o=.d)

.PHONY: check-libraries print-cflags clean
