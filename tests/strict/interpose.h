/* SPDX-License-Identifier: GPL-2.0 */
/* Included ahead of each source of the fabric layer, to divert its calls. */
#ifndef RBLK_STRICT_INTERPOSE_H
#define RBLK_STRICT_INTERPOSE_H

/* With more types in sight, the exports would get other CRCs than the product's. */
#ifndef __GENKSYMS__

/* Ahead of the macros, since it frees by one name what it allocates by another. */
#include <crypto/aead.h>

#include "strict.h"

/* Macros, in some kernels or all. */
#undef ib_alloc_pd
#undef kcalloc_node
#undef kmalloc_node
#undef kvzalloc_node
#undef kzalloc
#undef kzalloc_node
#undef rdma_create_id

#define ib_register_client		strict_register_client
#define ib_unregister_client		strict_unregister_client
#define rblk_qp_group_node(group)	strict_adapter_node((group)->device)

#define kzalloc(size, gfp)		strict_kzalloc(size, gfp, NUMA_NO_NODE)
#define kzalloc_node			strict_kzalloc
#define kmalloc_node			strict_kmalloc
#define kcalloc_node(n, size, ...)	strict_kzalloc(array_size(n, size), __VA_ARGS__)
#define kvzalloc_node			strict_kvzalloc
#define bitmap_zalloc_node		strict_bitmap_zalloc
#define kfree(memory)			kfree(strict_freeing(memory))
#define kfree_sensitive(memory)		kfree_sensitive(strict_freeing(memory))
#define kvfree(memory)			kvfree(strict_freeing(memory))
#define bitmap_free(memory)		bitmap_free(strict_freeing(memory))

#define ib_dma_map_single		strict_map_single
#define ib_dma_mapping_error		strict_mapping_error
#define ib_dma_unmap_single		strict_unmap_single
#define ib_dma_sync_single_for_cpu	strict_sync_for_cpu
#define ib_dma_sync_single_for_device	strict_sync_for_device

#define ib_dma_map_sg			strict_map_sg
#define ib_dma_unmap_sg			strict_unmap_sg
#define ib_map_mr_sg			strict_map_mr_sg
#define rdma_rw_ctx_init		strict_rw_init
#define rdma_rw_ctx_destroy		strict_rw_destroy

#define rdma_create_id			strict_create_id
#define rdma_protocol_ib		strict_protocol_ib
#define rdma_resolve_route		strict_resolve_route
#define rdma_connect			strict_connect
#define rdma_accept			strict_accept
#define rdma_consumer_reject_data	strict_reject_data
#define ib_alloc_pd			strict_alloc_pd
#define ib_alloc_mr			strict_alloc_mr
#define ib_dereg_mr			strict_dereg_mr
#define ib_alloc_cq			strict_alloc_cq
#define ib_free_cq			strict_free_cq
#define ib_create_qp			strict_create_qp
#define rdma_create_qp			strict_create_cm_qp
#define ib_modify_qp			strict_modify_qp
#define ib_drain_qp			strict_drain_qp
#define ib_destroy_qp			strict_destroy_qp
#define rdma_destroy_qp			strict_destroy_cm_qp

#define ib_post_send			strict_post_send
#define ib_post_recv			strict_post_recv

#endif
#endif
