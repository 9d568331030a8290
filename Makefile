# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. kbuild reads Kbuild, not this file.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
DESTDIR ?=
# initramfs-tools and dracut do not look under /usr/local.
HOOKDIR ?= /usr/share/initramfs-tools/hooks
DRACUTDIR ?= /usr/lib/dracut/modules.d/90rblk
# Nor does RHEL 8's udev.
UDEVDIR ?= /usr/lib/udev/rules.d
# Nor does Pacemaker, for its fence agents.
FENCEDIR ?= /usr/sbin
STRIP ?= $(CROSS_COMPILE)strip

# Debian's "make kernelrelease" is not its "uname -r"; this always is.
release = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$(KDIR)/include/generated/utsrelease.h")

version := $(shell sed -n 's/.*RBLK_RELEASE "\(.*\)"/\1/p' include/rblk/release.h)

MAKEFLAGS += --no-print-directory

all: modules tool ## build the modules and the tool (the default)

modules: check-kdir ## build the modules against KDIR
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

tool: ## build the tool, as build/rblk
	$(MAKE) -C userspace O=../build

check-kdir:
	@test -e "$(KDIR)/include/generated/utsrelease.h" || { \
		echo "There are no kernel headers in $(KDIR)." >&2; \
		echo "Install them with 'make deps', or name others with KDIR=." >&2; \
		exit 1; }
	@sh drivers/compat/check-kernel "$(KDIR)" >&2

depmod = PATH="$$PATH:/usr/sbin:/sbin" depmod

# Not modules_install, which with a distribution's headers fails to sign and
# skips depmod, for want of the kernel's key and System.map.
install: modules install-tool ## install the modules, the tool, its units and its man pages
	install -D -m 644 -t "$(DESTDIR)/lib/modules/$(release)/updates/rblk" drivers/*/*.ko
	$(STRIP) --strip-debug "$(DESTDIR)/lib/modules/$(release)/updates/rblk"/*.ko
	$(if $(DESTDIR),,$(depmod) $(release))

install-tool: tool install-support
	install -D -m 755 --strip --strip-program=$(STRIP) build/rblk "$(DESTDIR)$(PREFIX)/sbin/rblk"

# For DKMS, from a tree in which no module has been built.
install-source:
	install -d "$(DESTDIR)/usr/src/rblk-$(version)"
	cp -r Kbuild dkms.conf drivers include "$(DESTDIR)/usr/src/rblk-$(version)"

SBINDIR ?= $(PREFIX)/sbin
fill-in-paths = sed -i -e 's|@SBINDIR@|$(SBINDIR)|g' -e 's|@LIBDIR@|$(PREFIX)/lib/rblk|' \
	-e 's|@RULESDIR@|$(PREFIX)/lib/udev/rules.d|'

root = $(DESTDIR)$(PREFIX)
rules := $(notdir $(wildcard userspace/dist/udev/*.rules))
is-system := $(DESTDIR)$(filter 0,$(shell id -u))

# All that needs no building. The units and rules run $(SBINDIR)/rblk.
install-support: $(if $(is-system),install-system)
	install -D -m 644 -t "$(root)/share/man/man8" Documentation/man/*.8
	install -D -m 755 -t "$(root)/sbin" userspace/dist/fence/fence_rblk
	install -D -m 644 -t "$(root)/share/man/man5" Documentation/man/rblk.conf.5
	install -D -m 644 userspace/dist/completion/rblk.bash \
		"$(root)/share/bash-completion/completions/rblk"
	install -D -m 644 -t "$(root)/share/rblk/fio" userspace/dist/fio/*.fio
	install -D -m 644 -t "$(root)/lib/udev/rules.d" userspace/dist/udev/*.rules
	install -D -m 755 -t "$(root)/lib/systemd/system-generators" userspace/dist/systemd/rblk-generator
	install -D -m 644 -t "$(root)/lib/systemd/system" userspace/dist/systemd/*.service
	install -D -m 644 userspace/dist/systemd/mount.conf "$(root)/lib/systemd/system/mount.d/rblk.conf"
	install -D -m 755 -t "$(root)/lib/rblk" userspace/dist/systemd/await-stops
	install -D -m 755 -t "$(root)/lib/rblk/slurm" userspace/dist/slurm/*
	install -d "$(root)/lib/systemd/system/multi-user.target.wants"
	ln -sf ../rblk-leftovers.service "$(root)/lib/systemd/system/multi-user.target.wants"
	$(fill-in-paths) "$(root)"/lib/systemd/system/rblk-*.service "$(root)"/lib/udev/rules.d/*-rblk*.rules \
		"$(root)"/lib/rblk/slurm/* "$(root)/sbin/fence_rblk"

# What has no place under PREFIX, and so is left out of a user's own installation
install-system:
	install -d "$(DESTDIR)/etc/rblk"
	install -D -m 755 userspace/dist/initramfs/hook "$(DESTDIR)$(HOOKDIR)/rblk"
	install -D -m 755 -t "$(DESTDIR)$(DRACUTDIR)" userspace/dist/initramfs/module-setup.sh
	$(fill-in-paths) "$(DESTDIR)$(HOOKDIR)/rblk" "$(DESTDIR)$(DRACUTDIR)/module-setup.sh"
ifneq ($(abspath $(PREFIX)/lib/udev/rules.d),$(UDEVDIR))
	install -d "$(DESTDIR)$(UDEVDIR)"
	ln -sf $(rules:%="$(PREFIX)/lib/udev/rules.d/%") "$(DESTDIR)$(UDEVDIR)"
endif
ifneq ($(abspath $(PREFIX)/sbin),$(FENCEDIR))
	install -d "$(DESTDIR)$(FENCEDIR)"
	ln -sf "$(PREFIX)/sbin/fence_rblk" "$(DESTDIR)$(FENCEDIR)"
endif

uninstall: $(if $(is-system),uninstall-system) ## remove those, but keep /etc/rblk and /var/lib/rblk
	rm -f "$(root)/sbin/rblk" "$(root)/share/bash-completion/completions/rblk" \
		"$(root)/share/man/man8/rblk.8" "$(root)/share/man/man5/rblk.conf.5" \
		"$(root)/sbin/fence_rblk" "$(root)/share/man/man8/fence_rblk.8" \
		$(rules:%="$(root)/lib/udev/rules.d/%") \
		"$(root)/lib/systemd/system-generators/rblk-generator" \
		"$(root)/lib/systemd/system/mount.d/rblk.conf" \
		"$(root)/lib/systemd/system/multi-user.target.wants/rblk-leftovers.service" \
		$(patsubst userspace/dist/systemd/%,"$(root)/lib/systemd/system/%", \
			$(wildcard userspace/dist/systemd/*.service))
	rm -rf "$(root)/share/rblk" "$(root)/lib/rblk"

# The modules of every kernel, since the one that they were built for may no longer run
uninstall-system:
	rm -f "$(DESTDIR)$(HOOKDIR)/rblk" $(rules:%="$(DESTDIR)$(UDEVDIR)/%")
	rm -f "$(DESTDIR)$(DRACUTDIR)/module-setup.sh" "$(DESTDIR)$(FENCEDIR)/fence_rblk"
	[ ! -d "$(DESTDIR)$(DRACUTDIR)" ] || rmdir "$(DESTDIR)$(DRACUTDIR)"
	set -e; for kernel in "$(DESTDIR)"/lib/modules/*; do \
		[ -d "$$kernel/updates/rblk" ] || continue; \
		rm -r "$$kernel/updates/rblk"; \
		$(if $(DESTDIR),,[ ! -e "$$kernel/modules.dep" ] || $(depmod) "$${kernel##*/}";) \
	done

# Needs no kernel headers, which may have gone since the build.
clean: ## remove what was built, but keep the downloads in .cache/
	rm -rf build .tmp_versions
	find . -path ./.git -prune -o -path ./.cache -prune -o -type f \( \
		-name '*.o' -o -name '*.o.d' -o -name '*.ko' -o -name '*.mod' -o \
		-name '*.mod.c' -o -name '.*.cmd' -o -name '*.probe' -o -name probes.h -o \
		-name Module.symvers -o -name modules.order \) -exec rm {} +

deb: ## build the Debian packages rblk-dkms and rblk-tools, in build/packages/
rpm: ## the same for a Red Hat family system
deb rpm:
	@scripts/package $@

version:
	@echo $(version)

deps: ## install what building needs: a compiler, libraries and the kernel's headers
	@scripts/deps

demo: ## export, attach, mount and verify between two QEMU guests
demo-shell: ## the same, then leave a shell open on the node
check: ## run the tests that need no guest, in about a minute
test: ## run those, and the main tests in QEMU guests
test-full: ## run them all; PARTS="6.12 6.1 debug variants system"
chaos: ## check that FAULTS=1000 random faults lose nothing; SEED=N picks them
fuzz: ## give the parsers RUNS=10000000 inputs from libFuzzer
bench: ## measure the cost of an I/O, beside NVMe over RDMA, RNBD and NFS
bench-hosts: ## run the same jobs on two real hosts; see Documentation/admin/qualify.rst
qualify: ## test and measure two real hosts, and write a report; see the same page
bench-faults: ## measure how long faults stall I/O, beside NVMe over RDMA
demo demo-shell check test test-full chaos fuzz bench bench-hosts qualify bench-faults:
	@$(MAKE) -C tests $@

lint: ## run the static checks
	@scripts/lint

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14
	@echo
	@echo "KDIR          kernel headers to build against ($(KDIR))"
	@echo "PREFIX        where all but the modules goes ($(PREFIX))"
	@echo "STRIP         strips what is installed; STRIP=true keeps the debugging information"
	@echo "DESTDIR       staging directory for install; depmod runs only without one"

.PHONY: all modules tool check-kdir install install-tool install-source install-support install-system \
	uninstall uninstall-system \
	clean deb rpm version deps demo demo-shell check test test-full chaos fuzz bench bench-hosts \
	qualify bench-faults lint help
