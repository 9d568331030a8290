/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OFFLOAD_METER_H
#define OFFLOAD_METER_H

#include <linux/types.h>

enum meter_count {
	METER_BUSY_NS,
	METER_INTERRUPTS,	/* the card's */
	METER_DOORBELLS,
	METER_COMPLETIONS,
	METER_SWITCHES,
	METER_NR_COUNTS,
};

/* The meter works on one CPU only, so these need just interrupts to be off. */
extern u64 meter_counts[METER_NR_COUNTS];

void meter_init(void);
void meter_exit(void);
void meter_count_bytes(u32 bytes);
bool meter_sees_idle(void);

#endif
