/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing among the kernel's ciphers. */
#ifndef RBLK_COMPAT_CRYPTO_H
#define RBLK_COMPAT_CRYPTO_H

#include <linux/crypto.h>

/* Before Linux 5.9, a driver did not say whether it allocates for each request. */
#ifndef CRYPTO_ALG_ALLOCATES_MEMORY
#define CRYPTO_ALG_ALLOCATES_MEMORY	0
#endif

#endif
