// SPDX-License-Identifier: GPL-2.0
/* SHA-2 has a header of its own. */
#include <crypto/sha2.h>
