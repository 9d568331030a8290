// SPDX-License-Identifier: GPL-2.0
/*
 * One hrtimer raises all the hardware's interrupts, one at a time. The way into and
 * out of its handler runs on the clock, in place of a device interrupt's.
 */
#include <linux/hrtimer.h>
#include <linux/rcupdate.h>
#include <linux/spinlock.h>

#include "clock.h"

/* Longer than setting the timer takes, or it would go off before its interrupt is due. */
#define HW_TIMER_LEAD_NS	1000

static struct {
	raw_spinlock_t lock;		/* guards the rest */
	unsigned long irq_flags;
	u64 entered_at;
	u64 stopped_ns;			/* hw_now() reads it without the lock */
	u64 untimed_ns;			/* of hw_enter() and hw_leave(), outside their readings */
	struct timerqueue_head pending;
	struct hrtimer timer;
} hw;

u64 hw_now(void)
{
	return ktime_get_ns() - READ_ONCE(hw.stopped_ns);
}

u64 hw_enter(void)
	__acquires(&hw.lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&hw.lock, flags);
	hw.irq_flags = flags;
	hw.entered_at = ktime_get_ns();
	/* If it went off meanwhile, the CPU would pay for an interrupt that no device raised. */
	hrtimer_try_to_cancel(&hw.timer);
	return hw.entered_at - hw.stopped_ns;
}

void hw_leave(void)
	__releases(&hw.lock)
{
	struct timerqueue_node *next = timerqueue_getnext(&hw.pending);

	if (next) {
		s64 wait_ns = next->expires - (hw.entered_at - hw.stopped_ns);

		hrtimer_start(&hw.timer, max_t(s64, wait_ns, 0) + HW_TIMER_LEAD_NS,
			      HRTIMER_MODE_REL_HARD);
	}
	WRITE_ONCE(hw.stopped_ns, hw.stopped_ns + ktime_get_ns() - hw.entered_at + hw.untimed_ns);
	raw_spin_unlock_irqrestore(&hw.lock, hw.irq_flags);
}

bool hw_clock_is_stopped(void)
{
	return raw_spin_is_locked(&hw.lock);
}

void hw_interrupt_init(struct hw_interrupt *interrupt, void (*handler)(struct hw_interrupt *))
{
	timerqueue_init(&interrupt->node);
	interrupt->handler = handler;
}

static void hw_withdraw(struct hw_interrupt *interrupt)
{
	if (timerqueue_node_queued(&interrupt->node))
		timerqueue_del(&hw.pending, &interrupt->node);
}

void hw_interrupt_at(struct hw_interrupt *interrupt, u64 due)
{
	if (timerqueue_node_queued(&interrupt->node) && interrupt->node.expires <= due)
		return;
	hw_withdraw(interrupt);
	interrupt->node.expires = due;
	timerqueue_add(&hw.pending, &interrupt->node);
}

void hw_interrupt_cancel(struct hw_interrupt *interrupt)
{
	hw_enter();
	hw_withdraw(interrupt);
	hw_leave();
	synchronize_rcu();
}

static struct hw_interrupt *hw_take_due(void)
{
	u64 now = hw_enter();
	struct timerqueue_node *next = timerqueue_getnext(&hw.pending);
	struct hw_interrupt *interrupt = NULL;

	if (next && next->expires <= now) {
		interrupt = container_of(next, struct hw_interrupt, node);
		hw_withdraw(interrupt);
	}
	hw_leave();
	return interrupt;
}

static enum hrtimer_restart hw_timer_expired(struct hrtimer *timer)
{
	struct hw_interrupt *interrupt = hw_take_due();

	if (interrupt) {
		interrupt->handler(interrupt);
		/* Set the timer afresh. Found expired, it would run again in this interrupt. */
		hw_enter();
		hw_leave();
	}
	return HRTIMER_NORESTART;
}

/* How far the clock moves across a stop in which nothing is done */
static u64 hw_time_empty_stop(void)
{
	u64 first, second, third;

	first = hw_now();
	second = hw_now();
	hw_enter();
	hw_leave();
	third = hw_now();
	return max_t(s64, (third - second) - (second - first), 0);
}

void hw_clock_init(void)
{
	u64 least = U64_MAX;
	int i;

	raw_spin_lock_init(&hw.lock);
	timerqueue_init_head(&hw.pending);
	hrtimer_init(&hw.timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hw.timer.function = hw_timer_expired;

	/* An interrupt may fall into any one try. */
	for (i = 0; i < 8; i++)
		least = min(least, hw_time_empty_stop());
	hw.untimed_ns = least;
}

void hw_clock_exit(void)
{
	hrtimer_cancel(&hw.timer);
}
