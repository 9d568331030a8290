/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OFFLOAD_DISK_H
#define OFFLOAD_DISK_H

int disk_add(void);
void disk_remove(void);

#endif
