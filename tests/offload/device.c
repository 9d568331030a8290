// SPDX-License-Identifier: GPL-2.0
/*
 * The card's device, with a ConnectX-5's limits, and the making of its objects. Its
 * users map memory through the DMA API, and pay for that, as with a real one.
 */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <net/addrconf.h>
#include <rdma/ib_mad.h>

#include "card.h"

#define CARD_MAX_WRS		32768
#define CARD_MAX_SEND_SGES	30
#define CARD_MAX_RECV_SGES	32
#define CARD_MAX_INLINE		828
#define CARD_MAX_CQES		(SZ_4M - 1)
#define CARD_MAX_MR_PAGES	65536
#define CARD_MAX_NUMBER		0xffffff
#define CARD_GIDS		16

DEFINE_XARRAY_ALLOC(card_qps);
DEFINE_XARRAY_ALLOC(card_mrs);

struct card {
	struct ib_device ib;
};

static struct card *card;
static struct platform_device *card_bus_device;

static int card_query_device(struct ib_device *device, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	*attr = (struct ib_device_attr) {
		.sys_image_guid			= device->node_guid,
		.device_cap_flags		= IB_DEVICE_MEM_MGT_EXTENSIONS,
		.max_mr_size			= U64_MAX,
		.page_size_cap			= ~(SZ_4K - 1ULL),
		.max_qp				= SZ_256K,
		.max_qp_wr			= CARD_MAX_WRS,
		.max_send_sge			= CARD_MAX_SEND_SGES,
		.max_recv_sge			= CARD_MAX_RECV_SGES,
		.max_sge_rd			= CARD_MAX_SEND_SGES,
		.max_sgl_rd			= 3,
		.max_cq				= CARD_MAX_NUMBER,
		.max_cqe			= CARD_MAX_CQES,
		.max_mr				= CARD_MAX_NUMBER,
		.max_pd				= CARD_MAX_NUMBER,
		.max_ah				= INT_MAX,
		.max_qp_rd_atom			= 16,
		.max_qp_init_rd_atom		= 16,
		.max_fast_reg_page_list_len	= CARD_MAX_MR_PAGES,
		.max_pkeys			= 1,
	};
	return 0;
}

static int card_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_ACTIVE;
	attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = IB_MTU_4096;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_EDR;
	attr->max_msg_sz = SZ_1G;
	attr->gid_tbl_len = CARD_GIDS;
	attr->pkey_tbl_len = 1;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->ip_gids = true;
	return 0;
}

static int card_get_port_immutable(struct ib_device *device, u32 port,
				   struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = CARD_GIDS;
	immutable->pkey_tbl_len = 1;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int card_query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static enum rdma_link_layer card_get_link_layer(struct ib_device *device, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

/* A protection domain is nothing but its address. */
static int card_alloc_or_free_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int card_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			  struct ib_udata *udata)
{
	const struct ib_global_route *route = rdma_ah_read_grh(init->ah_attr);
	struct card_ah *ah = container_of(ibah, struct card_ah, ib);

	ah->source = route->sgid_attr->gid;
	ah->destination = route->dgid;
	return 0;
}

static int card_destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

/* Kernels differ in the type of the last argument, which is only for user space. */
static int card_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr, void *user)
{
	struct card_cq *cq = to_card_cq(ibcq);

	if (attr->cqe > CARD_MAX_CQES)
		return -EINVAL;
	cq->size = roundup_pow_of_two(attr->cqe + 1);
	cq->ring = kvcalloc(cq->size, sizeof(*cq->ring), GFP_KERNEL);
	if (!cq->ring)
		return -ENOMEM;
	ibcq->cqe = cq->size - 1;
	spin_lock_init(&cq->lock);
	hw_interrupt_init(&cq->interrupt, card_interrupt);
	return 0;
}

static int card_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct card_cq *cq = to_card_cq(ibcq);

	hw_interrupt_cancel(&cq->interrupt);
	kvfree(cq->ring);
	return 0;
}

static int card_alloc_wq(struct card_wq *wq, u32 wrs, u32 sges, u32 inline_bytes)
{
	spin_lock_init(&wq->lock);
	wq->size = roundup_pow_of_two(max(wrs, 1U));
	wq->max_sges = sges;
	wq->stride = sizeof(struct card_wqe) +
		     max_t(u32, sges * sizeof(struct ib_sge), ALIGN(inline_bytes, sizeof(u64)));
	wq->ring = kvcalloc(wq->size, wq->stride, GFP_KERNEL);
	return wq->ring ? 0 : -ENOMEM;
}

static int card_number_qp(struct card_qp *qp)
{
	static u32 next;
	int err;

	if (qp->ib.qp_type == IB_QPT_GSI) {
		qp->ib.qp_num = CARD_GSI_QPN;
		return 0;
	}
	/* In turn, or ib_cm would take a new connection for a stale one. */
	err = xa_alloc_cyclic(&card_qps, &qp->ib.qp_num, qp,
			      XA_LIMIT(CARD_GSI_QPN + 1, CARD_MAX_NUMBER), &next, GFP_KERNEL);
	return min(err, 0);
}

static int card_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct card_qp *qp = to_card_qp(ibqp);
	struct ib_qp_cap *cap = &init->cap;
	int err;

	if ((init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_GSI) || init->create_flags)
		return -EOPNOTSUPP;
	if (cap->max_send_wr > CARD_MAX_WRS || cap->max_recv_wr > CARD_MAX_WRS ||
	    cap->max_send_sge > CARD_MAX_SEND_SGES || cap->max_recv_sge > CARD_MAX_RECV_SGES ||
	    cap->max_inline_data > CARD_MAX_INLINE)
		return -EINVAL;

	qp->signals_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	err = card_alloc_wq(&qp->sq, cap->max_send_wr, cap->max_send_sge, cap->max_inline_data) ?:
	      card_alloc_wq(&qp->rq, cap->max_recv_wr, cap->max_recv_sge, 0) ?:
	      card_number_qp(qp);
	if (err) {
		kvfree(qp->sq.ring);
		kvfree(qp->rq.ring);
		return err;
	}
	cap->max_send_wr = qp->sq.size;
	cap->max_recv_wr = qp->rq.size;
	cap->max_inline_data = qp->sq.stride - sizeof(struct card_wqe);
	return 0;
}

static int card_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	struct card_qp *qp = to_card_qp(ibqp);
	u64 now = hw_enter();
	enum ib_qp_state state = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	bool is_ok = state != IB_QPS_RESET &&
		     ib_modify_qp_is_ok(qp->state, state, ibqp->qp_type, mask);

	if (is_ok) {
		if (mask & IB_QP_DEST_QPN)
			qp->peer_qpn = attr->dest_qp_num;
		if (mask & IB_QP_ACCESS_FLAGS)
			qp->access = attr->qp_access_flags;
		WRITE_ONCE(qp->state, state);
		engine_run(qp, now);
	}
	hw_leave();
	return is_ok ? 0 : -EINVAL;
}

static int card_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_qp_init_attr *init)
{
	struct card_qp *qp = to_card_qp(ibqp);

	*attr = (struct ib_qp_attr) {
		.qp_state	= READ_ONCE(qp->state),
		.dest_qp_num	= qp->peer_qpn,
		.port_num	= CARD_PORT,
	};
	*init = (struct ib_qp_init_attr) { .qp_type = ibqp->qp_type };
	return 0;
}

static int card_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct card_qp *qp = to_card_qp(ibqp);

	xa_erase(&card_qps, ibqp->qp_num);
	hw_enter();
	engine_forget_qp(to_card_cq(ibqp->send_cq), qp);
	engine_forget_qp(to_card_cq(ibqp->recv_cq), qp);
	hw_leave();
	kvfree(qp->sq.ring);
	kvfree(qp->rq.ring);
	return 0;
}

static struct card_mr *card_make_mr(u32 max_pages)
{
	struct card_mr *mr = kvzalloc(struct_size(mr, pages, max_pages), GFP_KERNEL);
	u32 number;

	if (!mr)
		return NULL;
	if (xa_alloc(&card_mrs, &number, mr, XA_LIMIT(1, CARD_MAX_NUMBER), GFP_KERNEL)) {
		kvfree(mr);
		return NULL;
	}
	mr->max_pages = max_pages;
	mr->key = number << CARD_KEY_TAG_BITS;
	mr->ib.lkey = mr->key;
	mr->ib.rkey = mr->key;
	return mr;
}

static struct ib_mr *card_get_dma_mr(struct ib_pd *pd, int access)
{
	struct card_mr *mr = card_make_mr(0);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->access = access;
	mr->is_valid = true;
	return &mr->ib;
}

static struct ib_mr *card_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct card_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG || !max_pages || max_pages > CARD_MAX_MR_PAGES)
		return ERR_PTR(-EINVAL);
	mr = card_make_mr(max_pages);
	return mr ? &mr->ib : ERR_PTR(-ENOMEM);
}

/* ib_core offers no kernel user a device that lacks this. */
static struct ib_mr *card_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				      int access, struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int card_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	xa_erase(&card_mrs, ibmr->lkey >> CARD_KEY_TAG_BITS);
	/* Wait for an engine that has found it. */
	hw_enter();
	hw_leave();
	kvfree(to_card_mr(ibmr));
	return 0;
}

static const struct ib_device_ops card_ops = {
	.owner			= THIS_MODULE,
	.driver_id		= RDMA_DRIVER_UNKNOWN,

	.query_device		= card_query_device,
	.query_port		= card_query_port,
	.get_port_immutable	= card_get_port_immutable,
	.query_pkey		= card_query_pkey,
	.get_link_layer		= card_get_link_layer,
	.alloc_pd		= card_alloc_or_free_pd,
	.dealloc_pd		= card_alloc_or_free_pd,
	.create_ah		= card_create_ah,
	.destroy_ah		= card_destroy_ah,
	.create_cq		= (void *)card_create_cq,
	.destroy_cq		= card_destroy_cq,
	.create_qp		= card_create_qp,
	.modify_qp		= card_modify_qp,
	.query_qp		= card_query_qp,
	.destroy_qp		= card_destroy_qp,
	.get_dma_mr		= card_get_dma_mr,
	.alloc_mr		= card_alloc_mr,
	.reg_user_mr		= card_reg_user_mr,
	.dereg_mr		= card_dereg_mr,

	.post_send		= card_post_send,
	.post_recv		= card_post_recv,
	.poll_cq		= card_poll_cq,
	.req_notify_cq		= card_req_notify_cq,
	.map_mr_sg		= card_map_mr_sg,

	INIT_RDMA_OBJ_SIZE(ib_ah, card_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, card_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_pd, card_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, card_qp, ib),
};

static int card_register(struct net_device *netdev)
{
	int err;

	card = ib_alloc_device(card, ib);
	if (!card)
		return -ENOMEM;
	card->ib.node_type = RDMA_NODE_IB_CA;
	card->ib.phys_port_cnt = 1;
	card->ib.num_comp_vectors = num_possible_cpus();
	card->ib.dev.parent = &card_bus_device->dev;
	addrconf_addr_eui48((u8 *)&card->ib.node_guid, netdev->dev_addr);
	ib_set_device_ops(&card->ib, &card_ops);

	err = ib_device_set_netdev(&card->ib, netdev, CARD_PORT) ?:
	      ib_register_device(&card->ib, "offload0", &card_bus_device->dev);
	if (err)
		ib_dealloc_device(&card->ib);
	return err;
}

/* The interface cannot be deleted until the card is removed. */
int card_add(const char *netdev_name)
{
	struct platform_device_info info = {
		.name = "offload",
		.id = PLATFORM_DEVID_NONE,
		.dma_mask = DMA_BIT_MASK(64),
	};
	struct net_device *netdev;
	int err = -ENODEV;

	card_bus_device = platform_device_register_full(&info);
	if (IS_ERR(card_bus_device))
		return PTR_ERR(card_bus_device);
	dma_set_max_seg_size(&card_bus_device->dev, SZ_2G);

	netdev = dev_get_by_name(&init_net, netdev_name);
	if (netdev) {
		err = card_register(netdev);
		dev_put(netdev);
	}
	if (err)
		platform_device_unregister(card_bus_device);
	return err;
}

void card_remove(void)
{
	ib_unregister_device(&card->ib);
	ib_dealloc_device(&card->ib);
	platform_device_unregister(card_bus_device);
}
