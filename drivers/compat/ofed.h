/* SPDX-License-Identifier: GPL-2.0 */
/* Under a vendor's OFED, Kbuild puts this ahead of all else in every file. */
#ifndef RBLK_COMPAT_OFED_H
#define RBLK_COMPAT_OFED_H

/* What follows includes printk.h, after which a file could not define this, but only repeat it. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/compat-2.6.h>
#include <linux/module.h>

/*
 * OFED 24.10 has a module_init() of its own, which does not take this address. objtool
 * would then forbid the indirect call that starts the module, where the CPU has IBT.
 */
static int (*rblk_init_address)(void) __used __initdata = init_module;

#endif
