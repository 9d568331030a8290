/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_RELEASE_H
#define RBLK_RELEASE_H

#define RBLK_RELEASE "0.2.0"

#endif
