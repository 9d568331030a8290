// SPDX-License-Identifier: GPL-2.0
/*
 * Other adapters' limits. They are written into each device's attributes while
 * the module is loaded, so that rdma_rw and rdma_cm go by them too.
 */
#include "strict.h"

/* Zero leaves the device's own limit. */
struct strict_profile {
	const char *name;
	u32 max_qp_wr;
	u32 send_sges;
	u32 recv_sges;
	u32 read_sges;
	u32 mr_pages;
	u32 reads_in;
	u32 reads_out;
	u32 vectors;
	u32 register_above;	/* segments, in a READ's sink */
	u32 inline_bytes;	/* that a kernel's QP gets unasked; zero is none */
};

/*
 * From Linux's drivers, with usual values where they ask the firmware. iWARP
 * registers the sink of every READ; the nearest on RoCE is every scattered one.
 */
static const struct strict_profile strict_profiles[] = {
	{
		.name = "cx3", .max_qp_wr = 16351, .send_sges = 32, .recv_sges = 32,
		.read_sges = 30, .mr_pages = 511, .reads_in = 16, .reads_out = 128,
	}, {
		.name = "cx5", .max_qp_wr = 32768, .send_sges = 30, .recv_sges = 32,
		.read_sges = 30, .reads_in = 16, .reads_out = 16, .register_above = 3,
		.inline_bytes = 312,
	}, {
		.name = "x722", .max_qp_wr = 895, .send_sges = 3, .recv_sges = 3,
		.read_sges = 1, .reads_in = 63, .reads_out = 127, .register_above = 1,
	}, {
		.name = "cxgb4", .send_sges = 17, .recv_sges = 4, .read_sges = 1,
		.mr_pages = 128, .reads_in = 32, .reads_out = 32, .register_above = 1,
	}, {
		/* No real one: the most work requests for the least room. */
		.name = "tiny", .max_qp_wr = 256, .send_sges = 2, .recv_sges = 2,
		.read_sges = 1, .mr_pages = 257, .reads_in = 1, .reads_out = 1, .vectors = 1,
	},
};

/* Freed when its device or the module goes. */
struct strict_original {
	struct ib_device_attr attrs;
	int vectors;
};

static char *adapter = "cx3";
module_param(adapter, charp, 0444);
MODULE_PARM_DESC(adapter, "Whose limits to take on: cx3, cx5, x722, cxgb4 or tiny");

static char *second_adapter;
module_param(second_adapter, charp, 0444);
MODULE_PARM_DESC(second_adapter, "Whose limits the device on the second cable has instead");

static bool numa;
module_param(numa, bool, 0444);
MODULE_PARM_DESC(numa, "Put the adapter on node 0, with more vectors than that has CPUs");

static const struct strict_profile *strict_profile, *strict_second_profile;
static struct ib_client strict_client;

static u32 strict_lower(u32 own, u32 limit)
{
	return min_not_zero(own, limit);
}

static int strict_adapter_add(struct ib_device *device)
{
	bool is_second = strchr(dev_name(&device->dev), '1');
	const struct strict_profile *profile = is_second ? strict_second_profile : strict_profile;
	struct ib_device_attr *attrs = &device->attrs;
	struct strict_original *original;

	if (!ib_uses_virt_dma(device))
		return -EOPNOTSUPP;
	original = kmalloc(sizeof(*original), GFP_KERNEL);
	if (!original)
		return -ENOMEM;
	original->attrs = *attrs;
	original->vectors = device->num_comp_vectors;
	ib_set_client_data(device, &strict_client, original);

	attrs->max_qp_wr = strict_lower(attrs->max_qp_wr, profile->max_qp_wr);
	attrs->max_send_sge = strict_lower(attrs->max_send_sge, profile->send_sges);
	attrs->max_recv_sge = strict_lower(attrs->max_recv_sge, profile->recv_sges);
	attrs->max_sge_rd = strict_lower(attrs->max_sge_rd, profile->read_sges);
	attrs->max_fast_reg_page_list_len =
		strict_lower(attrs->max_fast_reg_page_list_len, profile->mr_pages);
	attrs->max_qp_rd_atom = strict_lower(attrs->max_qp_rd_atom, profile->reads_in);
	attrs->max_qp_init_rd_atom = strict_lower(attrs->max_qp_init_rd_atom, profile->reads_out);
	attrs->max_sgl_rd = strict_lower(attrs->max_sgl_rd, profile->register_above);
	device->num_comp_vectors = strict_lower(device->num_comp_vectors, profile->vectors);
	if (numa)
		device->num_comp_vectors = BITS_PER_LONG;
	return 0;
}

u32 strict_max_inline(void)
{
	return strict_profile->inline_bytes;
}

int strict_adapter_node(struct ib_device *device)
{
	return numa ? 0 : ibdev_to_node(device);
}

static void strict_adapter_remove(struct ib_device *device, void *client_data)
{
	struct strict_original *original = client_data;

	device->attrs = original->attrs;
	device->num_comp_vectors = original->vectors;
	kfree(original);
}

static struct ib_client strict_client = {
	.name	= "rblk_strict",
	.add	= strict_adapter_add,
	.remove	= strict_adapter_remove,
};

static const struct strict_profile *strict_find_profile(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(strict_profiles); i++)
		if (!strcmp(name, strict_profiles[i].name))
			return &strict_profiles[i];
	pr_err("rblk strict: there is no adapter '%s'\n", name);
	return NULL;
}

/* The fabric layer's first call. Ours is told of a device before its @client is. */
int strict_register_client(struct ib_client *client)
{
	int err;

	strict_profile = strict_find_profile(adapter);
	strict_second_profile = strict_find_profile(second_adapter ?: adapter);
	if (!strict_profile || !strict_second_profile)
		return -EINVAL;

	err = ib_register_client(&strict_client);
	if (err)
		return err;
	err = ib_register_client(client);
	if (err)
		ib_unregister_client(&strict_client);
	return err;
}

/* Called as the module is unloaded. */
void strict_unregister_client(struct ib_client *client)
{
	ib_unregister_client(client);
	ib_unregister_client(&strict_client);
	strict_bounce_exit();
	strict_alloc_exit();
}
