/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The simulated hardware's clock. It stands still while the CPU plays the part of
 * that hardware, so a long copy brings no interrupt nearer and makes no batch.
 */
#ifndef OFFLOAD_CLOCK_H
#define OFFLOAD_CLOCK_H

#include <linux/timerqueue.h>

/* Guarded by hw_enter(). Its owner frees it, once it is neither due nor running. */
struct hw_interrupt {
	struct timerqueue_node node;
	void (*handler)(struct hw_interrupt *interrupt);
};

void hw_clock_init(void);
void hw_clock_exit(void);

/* In nanoseconds. Between hw_enter() and hw_leave(), use what the former returned. */
u64 hw_now(void);

/* These stop the clock and start it, and are the lock of all the hardware's state. */
u64 hw_enter(void);
void hw_leave(void);
bool hw_clock_is_stopped(void);

void hw_interrupt_init(struct hw_interrupt *interrupt, void (*handler)(struct hw_interrupt *));
/* After hw_enter(). One that is due sooner already stays so. */
void hw_interrupt_at(struct hw_interrupt *interrupt, u64 due);
/* Waits for its handler. */
void hw_interrupt_cancel(struct hw_interrupt *interrupt);

#endif
