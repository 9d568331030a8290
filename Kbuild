# SPDX-License-Identifier: GPL-2.0

too-old := $(shell sh $(src)/drivers/compat/check-kernel $(objtree))
$(if $(too-old),$(error $(too-old:.=)))

# A vendor's OFED gives both the RDMA headers and the symbol versions, or neither.
ifeq ($(origin OFED_DIR),undefined)
release := $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(objtree)/include/generated/utsrelease.h)
OFED_DIR := $(shell sh $(src)/drivers/compat/find-ofed $(release) $(OFED_ROOT))
ifneq ($(.SHELLSTATUS),0)
$(error cannot tell which RDMA stack to build for)
endif
endif

ifneq ($(OFED_DIR),)
ofed-files := $(addprefix $(OFED_DIR)/,Module.symvers include/rdma/ib_verbs.h \
		include/linux/compat-2.6.h)
$(foreach file,$(ofed-files),$(if $(wildcard $(file)),,$(error that OFED lacks $(file))))
# The only flags that come ahead of the kernel's own headers, and of what it includes by force
NOSTDINC_FLAGS += -I$(OFED_DIR)/include -I$(OFED_DIR)/include/uapi
NOSTDINC_FLAGS += -include $(abspath $(src))/drivers/compat/ofed.h
KBUILD_EXTRA_SYMBOLS += $(OFED_DIR)/Module.symvers
endif

subdir-ccflags-y := -I$(src)/include -I$(src)/drivers -I$(obj)/drivers
# Before Linux 5.18, kbuild asks for C89.
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement

subdir-y := drivers/compat
obj-m := drivers/fabric/ drivers/initiator/ drivers/target/

$(addprefix $(obj)/,$(obj-m:/=)): $(obj)/drivers/compat
