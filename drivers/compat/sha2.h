/* SPDX-License-Identifier: GPL-2.0 */
/* The library's sha256(). */
#ifndef RBLK_COMPAT_SHA2_H
#define RBLK_COMPAT_SHA2_H

#if __has_include(<crypto/sha2.h>)
#include <crypto/sha2.h>
#else
#include <crypto/sha.h>
#endif

#endif
