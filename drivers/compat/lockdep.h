/* SPDX-License-Identifier: GPL-2.0 */
/* Asserting any condition under lockdep. */
#ifndef RBLK_COMPAT_LOCKDEP_H
#define RBLK_COMPAT_LOCKDEP_H

#include <linux/lockdep.h>

#ifndef lockdep_assert
#define lockdep_assert(condition) WARN_ON(IS_ENABLED(CONFIG_LOCKDEP) && !(condition))
#endif

#endif
