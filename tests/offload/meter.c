// SPDX-License-Identifier: GPL-2.0
/*
 * Measures how long the one CPU is busy while the disk ends so many bytes. Write
 * "SKIP BYTES" to offload/meter in debugfs, run the load, and read the counts there
 * in the order of enum meter_count. They leave out the load's start and its end.
 *
 * The idle task's time is idle, but for the timer interrupts that it takes and their
 * softirqs. The kernel's own account would not do: it takes the rest of such a softirq
 * for idle, once another interrupt has come in the middle.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>

#include "clock.h"
#include "meter.h"
#include "sampler.h"

enum meter_state {
	METER_OFF,
	METER_SKIPPING,
	METER_COUNTING,
	METER_DONE,
};

u64 meter_counts[METER_NR_COUNTS];

/* There is one CPU, so a probe that has interrupts off need not take it. */
static DEFINE_RAW_SPINLOCK(meter_lock);

/* Guarded by meter_lock */
static struct {
	enum meter_state state;
	s64 bytes_left;		/* in this state */
	u64 bytes_to_count;
	u64 idle_since;		/* 0 while busy */
	u64 idle_ns;
	u64 result[METER_NR_COUNTS];
} meter;

static struct dentry *meter_folder;

bool meter_sees_idle(void)
{
	return meter.idle_since;
}

static void meter_start_idle(void)
{
	if (!meter.idle_since)
		meter.idle_since = hw_now();
}

static void meter_end_idle(void)
{
	if (meter.idle_since)
		meter.idle_ns += hw_now() - meter.idle_since;
	meter.idle_since = 0;
}

static void meter_on_switch(void *data, bool preempt, struct task_struct *prev,
			    struct task_struct *next, unsigned int prev_state)
{
	meter_counts[METER_SWITCHES]++;
	if (is_idle_task(next))
		meter_start_idle();
	else
		meter_end_idle();
}

/* Before a halt, and after the interrupt that ends it */
static void meter_on_halt(void *data, unsigned int state, unsigned int cpu)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&meter_lock, flags);
	meter_start_idle();
	raw_spin_unlock_irqrestore(&meter_lock, flags);
}

static void meter_on_timer(void *data, int vector)
{
	meter_end_idle();
}

static struct meter_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;	/* once it is registered */
} meter_probes[] = {
	{ "sched_switch", meter_on_switch },
	{ "cpu_idle", meter_on_halt },
	{ "local_timer_entry", meter_on_timer },
};

static void meter_attach(struct tracepoint *tracepoint, void *data)
{
	struct meter_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->tracepoint = tracepoint;
}

static int meter_attach_probes(void)
{
	struct meter_probe *probe;

	for (probe = meter_probes; probe < meter_probes + ARRAY_SIZE(meter_probes); probe++) {
		if (!probe->tracepoint)
			for_each_kernel_tracepoint(meter_attach, probe);
		if (!probe->tracepoint)
			return -ENOENT;
	}
	return 0;
}

static void meter_advance(void)
{
	int i;

	meter_counts[METER_BUSY_NS] = hw_now() - meter.idle_ns;
	if (meter.state == METER_SKIPPING) {
		memcpy(meter.result, meter_counts, sizeof(meter.result));
		meter.bytes_left += meter.bytes_to_count;
		meter.state = METER_COUNTING;
		sampler_start();
		return;
	}
	sampler_stop();
	for (i = 0; i < METER_NR_COUNTS; i++)
		meter.result[i] = meter_counts[i] - meter.result[i];
	meter.state = METER_DONE;
}

void meter_count_bytes(u32 bytes)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&meter_lock, flags);
	meter.bytes_left -= bytes;
	if (meter.bytes_left <= 0 &&
	    (meter.state == METER_SKIPPING || meter.state == METER_COUNTING))
		meter_advance();
	raw_spin_unlock_irqrestore(&meter_lock, flags);
}

static ssize_t meter_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	char text[48] = {};
	u64 skip, bytes;
	int err;

	if (num_online_cpus() > 1)
		return -EOPNOTSUPP;
	if (copy_from_user(text, from, min(size, sizeof(text) - 1)))
		return -EFAULT;
	if (sscanf(text, "%llu %llu", &skip, &bytes) != 2)
		return -EINVAL;
	err = meter_attach_probes();
	if (err)
		return err;

	raw_spin_lock_irq(&meter_lock);
	meter.bytes_left = skip;
	meter.bytes_to_count = bytes;
	meter.state = METER_SKIPPING;
	raw_spin_unlock_irq(&meter_lock);
	return size;
}

static int meter_show(struct seq_file *file, void *unused)
{
	int i;

	if (meter.state != METER_DONE)
		return -ENODATA;
	for (i = 0; i < METER_NR_COUNTS; i++)
		seq_printf(file, "%llu%c", meter.result[i], i < METER_NR_COUNTS - 1 ? ' ' : '\n');
	return 0;
}

static int meter_open(struct inode *inode, struct file *file)
{
	return single_open(file, meter_show, NULL);
}

static const struct file_operations meter_fops = {
	.owner		= THIS_MODULE,
	.open		= meter_open,
	.read		= seq_read,
	.write		= meter_write,
	.release	= single_release,
};

void meter_init(void)
{
	meter_folder = debugfs_create_dir("offload", NULL);
	debugfs_create_file("meter", 0600, meter_folder, NULL, &meter_fops);
	sampler_init(meter_folder);
}

void meter_exit(void)
{
	struct meter_probe *probe;

	debugfs_remove(meter_folder);
	sampler_exit();
	for (probe = meter_probes; probe < meter_probes + ARRAY_SIZE(meter_probes); probe++)
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
	tracepoint_synchronize_unregister();
}
