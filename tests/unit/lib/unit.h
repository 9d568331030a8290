/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, after the headers that it needs and does not include. */
#ifndef RBLK_UNIT_H
#define RBLK_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
