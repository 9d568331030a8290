/* SPDX-License-Identifier: GPL-2.0 */
/* The library's sha256(). */
#ifndef RBLK_COMPAT_SHA2_H
#define RBLK_COMPAT_SHA2_H

#include <compat/probes.h>

#ifdef RBLK_HAVE_SHA2_HEADER
#include <crypto/sha2.h>
#else
#include <crypto/sha.h>
#endif

#endif
