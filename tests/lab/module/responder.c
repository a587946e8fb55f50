// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* The far end of an RC message. Each function returns the status that the requester is told. */
#include "ibwire.h"

static enum ib_wc_status refuse(struct ibwire_qp *qp, enum ib_wc_status status)
{
	ibwire_qp_fail(qp, status);
	ibwire_qp_raise(qp, status == IB_WC_REM_ACCESS_ERR ? IB_EVENT_QP_ACCESS_ERR :
							     IB_EVENT_QP_REQ_ERR);
	return status;
}

static enum ib_wc_status check_remote(struct ibwire_qp *qp, const struct ibwire_wqe *wqe,
				      int access)
{
	if (!(qp->rc.remote_access & access))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	if (!ibwire_may_access(qp, &wqe->request.remote, access))
		return refuse(qp, IB_WC_REM_ACCESS_ERR);
	return IB_WC_SUCCESS;
}

static enum ib_wc_status place_message(struct ibwire_qp *qp, const struct ibwire_wqe *recv,
				       const struct ibwire_wqe *wqe)
{
	if (wqe->length > recv->length)
		return IB_WC_LOC_LEN_ERR;
	if (!ibwire_may_scatter(qp, recv))
		return IB_WC_LOC_PROT_ERR;
	ibwire_copy(recv->sge, 0, wqe->sge, wqe->length);
	if (wqe->request.opcode == IB_WR_SEND_WITH_INV &&
	    !ibwire_mr_invalidate(qp, wqe->request.key))
		return IB_WC_LOC_ACCESS_ERR;
	return IB_WC_SUCCESS;
}

/* Completes one receive, with a send or with the immediate data of a write. */
static enum ib_wc_status receive(struct ibwire_qp *qp, const struct ibwire_qp *requester,
				 const struct ibwire_wqe *wqe)
{
	const struct ibwire_wqe *recv = ibwire_queue_take(qp->recvs);
	const struct ibwire_request *request = &wqe->request;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.qp = &qp->ib,
		.byte_len = wqe->length,
		.ex.imm_data = request->immediate, /* or the key that is invalidated */
		.src_qp = requester->ib.qp_num,
		.slid = rdma_ah_get_dlid(&qp->rc.path),
		.port_num = qp->port->num,
	};

	if (!recv)
		return IBWIRE_RECEIVER_NOT_READY;
	wc.wr_id = recv->wr_id;
	if (ibwire_has_immediate(request))
		wc.wc_flags = IB_WC_WITH_IMM;
	else if (request->opcode == IB_WR_SEND_WITH_INV)
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
	if (request->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		wc.opcode = IB_WC_RECV_RDMA_WITH_IMM;
	else
		wc.status = place_message(qp, recv, wqe);
	ibwire_cq_add(qp->ib.recv_cq, &wc, request->flags & IB_SEND_SOLICITED);

	if (!wc.status)
		return IB_WC_SUCCESS;
	ibwire_qp_fail(qp, wc.status);
	return wc.status == IB_WC_LOC_LEN_ERR ? IB_WC_REM_INV_REQ_ERR : IB_WC_REM_OP_ERR;
}

static enum ib_wc_status serve(struct ibwire_qp *qp, const struct ibwire_qp *requester,
			       const struct ibwire_wqe *wqe)
{
	enum ib_wc_status status;

	switch (wqe->request.opcode) {
	case IB_WR_RDMA_READ: /* the requester takes the data once the answer has arrived */
		return check_remote(qp, wqe, IB_ACCESS_REMOTE_READ);
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		status = check_remote(qp, wqe, IB_ACCESS_REMOTE_WRITE);
		if (status)
			return status;
		ibwire_copy(&wqe->request.remote, 0, wqe->sge, wqe->length);
		return ibwire_has_immediate(&wqe->request) ? receive(qp, requester, wqe) : status;
	default:
		return receive(qp, requester, wqe);
	}
}

enum ib_wc_status ibwire_respond(struct ibwire_qp *qp, const struct ibwire_qp *requester,
				 const struct ibwire_wqe *wqe)
{
	u32 behind = (qp->rc.expected_psn - requester->rc.send_psn) & IBWIRE_PSN_MASK;
	enum ib_wc_status status;

	if (behind > 1)
		return IBWIRE_NO_ANSWER;
	/* A request whose answer was lost is answered again, but only a read is done again. */
	if (behind)
		return wqe->request.opcode == IB_WR_RDMA_READ ? serve(qp, requester, wqe) :
								IB_WC_SUCCESS;

	status = serve(qp, requester, wqe);
	if (!status)
		qp->rc.expected_psn = (qp->rc.expected_psn + 1) & IBWIRE_PSN_MASK;
	return status;
}
