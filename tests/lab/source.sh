# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# What the lab builds from Debian's sources of Linux.

# unpack_source SERIES FOLDER [TAR OPTION...]
unpack_source()
{
	local root=''

	if [[ $1 == 5.10 ]]; then
		root=$(kernel_root "$1")
	else
		"$TOP/scripts/deps" "source-$1"
	fi
	mkdir -p "$2"
	tar -xf "$root/usr/src/linux-source-$1.tar.xz" -C "${@:2}"
}

# After packet loss, rxe can take the response to a READ for out of sequence. It
# then warns, and completes the unfinished READ as a success. An adapter fails it.
#
# It fails QP1 for good over a datagram whose source address has just gone. Here
# that one is lost instead, by the way that rxe has for those too long to send.
#
# When it has no memory for a packet of a READ's response, it sends an RNR NAK, as if a
# receive were missing, and that fails the peer's QP. Here that packet too is lost.
#
# As an adapter is removed, ib_core frees QP1 while a completion's handler may still
# post a receive to it. Here QP1 waits for that handler.
#
# In 6.1 rxe also frees a CQ whose tasklet may be due or running, and can stop a QP's
# requester without ever giving a completion.
#
# In 5.10 a packet can hold the last reference to a QP, whose cleanup then runs after
# it has been freed. Here no packet outlasts the QP's destruction.
# mend_rxe FOLDER
mend_rxe()
{
	local succeeded='wqe->status == IB_WC_SUCCESS'
	local unsent='qp_type(qp) == IB_QPT_GSI && wqe->status == IB_WC_LOC_QP_OP_ERR'

	sed -i "s/WARN_ON_ONCE($succeeded);/if ($succeeded) wqe->status = IB_WC_BAD_RESP_ERR;/" \
		"$1/rxe_comp.c"
	sed -i -e '/fake a successful UD send/a lose:' -e "/^err:/a if ($unsent) goto lose;" \
		"$1/rxe_req.c"
	sed -i '/^static enum resp_states read_reply/,/^}/ { s/.*RESPST_ERR_RNR;/goto lose;/
		s/res->read.va += payload;/lose: &/ }' "$1/rxe_resp.c"
	sed -i '/^static int rxe_destroy_qp/,/^$/ {
		/^$/i if (qp_type(qp) == IB_QPT_GSI) flush_work(&ibqp->recv_cq->work);
		}' "$1/rxe_verbs.c"
	grep -q comp_task "$1/rxe_cq.c" || return 0
	sed -i '/^void rxe_cq_disable/,/^}/s/^}/tasklet_kill(\&cq->comp_task); }/' "$1/rxe_cq.c"
	sed -i 's/qp->req.state = QP_STATE_ERROR;/rxe_qp_error(qp);/' "$1/rxe_req.c"
	grep -q 'rxe_drop_index(qp);' "$1/rxe_verbs.c" || return 0
	sed -i '/Failed allocating skb\|Error during fi/a wqe->status = IB_WC_LOC_QP_OP_ERR;' "$1/rxe_req.c"
	sed -i '/atomic_inc(&pkt->qp->skb_out);/a skb_orphan(skb);' "$1/rxe_net.c"
	sed -i '/^static int rxe_destroy_qp/,/^}/ { /rxe_drop_index/d
		s/rxe_qp_destroy(qp);/rxe_drop_index(qp); synchronize_net(); &/ }' "$1/rxe_verbs.c"
}

# siw accepts before it listens to the socket, so a prompt first message can lie
# there unread.
# mend_siw FOLDER
mend_siw()
{
	sed -i '/siw_dbg_cep(.*send mpa reply/i if (!wait_for_peer_rts) siw_qp_socket_assoc(cep, qp);' \
		"$1/siw_cm.c"
}
