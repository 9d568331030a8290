// SPDX-License-Identifier: GPL-2.0
/* The time that adapters take over the verbs of a teardown, and Soft-RoCE does not. */
#include <linux/delay.h>

#include "strict.h"

struct strict_delays {
	const char *name;
	unsigned int grace_ms;		/* to destroy an MR or a QP; any number can share one */
	unsigned int flush_ms;		/* to drain either queue of a QP */
	unsigned int command_us;	/* for each of those; the firmware runs one at a time */
};

/* The first two are from Linux's drivers, and the last is a guess on the slow side. */
static const struct strict_delays strict_all_delays[] = {
	{ .name = "none" },
	{ .name = "hfi1", .grace_ms = 25 },
	{ .name = "e810", .flush_ms = 20 },
	{ .name = "mlx", .command_us = 1000 },
};

static const struct strict_delays *strict_delays = strict_all_delays;
static DEFINE_MUTEX(strict_firmware);

static int strict_delays_set(const char *text, const struct kernel_param *param)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(strict_all_delays); i++) {
		if (sysfs_streq(text, strict_all_delays[i].name)) {
			strict_delays = &strict_all_delays[i];
			return 0;
		}
	}
	return -EINVAL;
}
module_param_call(delays, strict_delays_set, NULL, NULL, 0);
MODULE_PARM_DESC(delays, "Whose delays to take on: none, hfi1, e810 or mlx");

void strict_delay_command(void)
{
	unsigned int us = strict_delays->command_us;

	if (!us)
		return;
	mutex_lock(&strict_firmware);
	usleep_range(us, us + 1);
	mutex_unlock(&strict_firmware);
}

void strict_delay_destruction(void)
{
	strict_delay_command();
	if (strict_delays->grace_ms)
		msleep(strict_delays->grace_ms);
}

/* For one queue of a QP. Each drain moves the QP to the error state again. */
void strict_delay_drain(void)
{
	strict_delay_command();
	if (strict_delays->flush_ms)
		msleep(strict_delays->flush_ms);
}
