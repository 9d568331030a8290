// SPDX-License-Identifier: GPL-2.0
/*
 * With profile=1, samples where the CPU is while the meter counts. offload/profile in
 * debugfs then lists "SAMPLES FUNCTION [MODULE]" for each address.
 *
 * An emulated CPU has no performance counters, and perf's timer cannot see what runs
 * with interrupts off. So a spare timer of the HPET raises NMIs, through a pin of the
 * I/O APIC that the lab's guests leave unused. The addresses are those of QEMU's q35.
 */
#include <linux/debugfs.h>
#include <linux/hash.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/nmi.h>
#include <linux/prandom.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <asm/hpet.h>

#include "clock.h"
#include "meter.h"
#include "sampler.h"

#define SAMPLER_HPET		0xfed00000
#define SAMPLER_TIMER		2
#define SAMPLER_MEAN_TICKS	500	/* of 10 ns */
#define SAMPLER_IO_APIC		0xfec00000
#define SAMPLER_PIN		23
#define SAMPLER_BITS		16

#define IO_APIC_SELECT		0x00
#define IO_APIC_WINDOW		0x10
#define IO_APIC_PIN_LOW(pin)	(0x10 + 2 * (pin))
#define IO_APIC_NMI		0x400
#define IO_APIC_MASKED		0x10000

/* Stands for every address in user space */
#define SAMPLER_USER		1

static bool profile;
module_param(profile, bool, 0444);
MODULE_PARM_DESC(profile, "Sample where the CPU is while the meter counts");

/* The NMI handler writes these while it runs, and they are read only afterwards. */
static struct sampler_slot {
	unsigned long address;
	unsigned int samples;
} sampler_slots[1 << SAMPLER_BITS];
static struct rnd_state sampler_random;

static void __iomem *sampler_hpet, *sampler_io_apic;

static void sampler_route_pin(u32 how)
{
	writel(IO_APIC_PIN_LOW(SAMPLER_PIN), sampler_io_apic + IO_APIC_SELECT);
	writel(how, sampler_io_apic + IO_APIC_WINDOW);
}

/* At random, so as not to fall into step with the load */
static void sampler_set_timer(void)
{
	u32 ticks = SAMPLER_MEAN_TICKS / 2 +
		    prandom_u32_state(&sampler_random) % SAMPLER_MEAN_TICKS;

	writel(readl(sampler_hpet + HPET_COUNTER) + ticks,
	       sampler_hpet + HPET_Tn_CMP(SAMPLER_TIMER));
}

static void sampler_record(unsigned long address)
{
	u32 first = hash_long(address, SAMPLER_BITS), i;

	for (i = 0; i < ARRAY_SIZE(sampler_slots); i++) {
		struct sampler_slot *slot = &sampler_slots[(first + i) % ARRAY_SIZE(sampler_slots)];

		if (!slot->samples || slot->address == address) {
			slot->address = address;
			slot->samples++;
			return;
		}
	}
}

static int sampler_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!hw_clock_is_stopped() && !meter_sees_idle())
		sampler_record(user_mode(regs) ? SAMPLER_USER : instruction_pointer(regs));
	sampler_set_timer();
	return NMI_HANDLED;
}

void sampler_start(void)
{
	if (!profile)
		return;
	hw_enter();
	memset(sampler_slots, 0, sizeof(sampler_slots));
	hw_leave();
	writel(HPET_TN_32BIT, sampler_hpet + HPET_Tn_CFG(SAMPLER_TIMER));
	sampler_set_timer();
	writel(HPET_TN_32BIT | HPET_TN_ENABLE | SAMPLER_PIN << HPET_TN_ROUTE_SHIFT,
	       sampler_hpet + HPET_Tn_CFG(SAMPLER_TIMER));
	sampler_route_pin(IO_APIC_NMI);
}

void sampler_stop(void)
{
	if (!profile)
		return;
	sampler_route_pin(IO_APIC_MASKED);
	writel(HPET_TN_32BIT, sampler_hpet + HPET_Tn_CFG(SAMPLER_TIMER));
}

static int sampler_show(struct seq_file *file, void *unused)
{
	const struct sampler_slot *slot;

	for (slot = sampler_slots; slot < sampler_slots + ARRAY_SIZE(sampler_slots); slot++) {
		if (slot->address == SAMPLER_USER)
			seq_printf(file, "%u user-space\n", slot->samples);
		else if (slot->samples)
			seq_printf(file, "%u %ps\n", slot->samples, (void *)slot->address);
	}
	return 0;
}

static int sampler_open(struct inode *inode, struct file *file)
{
	/* Or it would look up the symbols again for each doubling of its buffer. */
	return single_open_size(file, sampler_show, NULL, SZ_4M);
}

static const struct file_operations sampler_fops = {
	.owner		= THIS_MODULE,
	.open		= sampler_open,
	.read		= seq_read,
	.release	= single_release,
};

static void sampler_unmap(void)
{
	if (sampler_hpet)
		iounmap(sampler_hpet);
	if (sampler_io_apic)
		iounmap(sampler_io_apic);
}

/* If this fails, there is no file to read. */
void sampler_init(struct dentry *folder)
{
	if (!profile)
		return;
	prandom_seed_state(&sampler_random, 1);
	sampler_hpet = ioremap(SAMPLER_HPET, HPET_MMAP_SIZE);
	sampler_io_apic = ioremap(SAMPLER_IO_APIC, PAGE_SIZE);
	if (!sampler_hpet || !sampler_io_apic ||
	    register_nmi_handler(NMI_LOCAL, sampler_nmi, 0, "offload")) {
		sampler_unmap();
		profile = false;
		return;
	}
	debugfs_create_file("profile", 0400, folder, NULL, &sampler_fops);
}

void sampler_exit(void)
{
	if (!profile)
		return;
	sampler_stop();
	unregister_nmi_handler(NMI_LOCAL, "offload");
	sampler_unmap();
}
