// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Work requests: from the caller's form to the HCA's, and on to their completions. */
#include <linux/uaccess.h>

#include "ibwire.h"

int ibwire_wqe_fill(struct ibwire_wqe *wqe, u64 wr_id, const struct ib_sge *sge, int num_sge,
		    int max_sge)
{
	int i;

	if (num_sge < 0 || num_sge > max_sge)
		return -EINVAL;
	wqe->wr_id = wr_id;
	wqe->num_sge = num_sge;
	wqe->length = 0;
	for (i = 0; i < num_sge; i++) {
		wqe->sge[i] = sge[i];
		wqe->length += sge[i].length;
	}
	return wqe->length > IBWIRE_MAX_MESSAGE ? -EINVAL : 0;
}

/* Inline data needs no key, and its buffer is the caller's again as soon as it is posted. */
static int take_inline_data(struct ibwire_wqe *wqe, const struct ibwire_qp *qp)
{
	u8 *data = wqe->request.inline_data;
	int i;

	if (!qp->of_user || wqe->length > qp->cap.max_inline_data ||
	    wqe->request.opcode == IB_WR_RDMA_READ)
		return -EINVAL;
	for (i = 0; i < wqe->num_sge; data += wqe->sge[i++].length)
		if (copy_from_user(data, u64_to_user_ptr(wqe->sge[i].addr), wqe->sge[i].length))
			return -EFAULT;
	wqe->num_sge = 1;
	wqe->sge[0] = ibwire_kernel_buffer(wqe->request.inline_data, wqe->length);
	return 0;
}

int ibwire_request_read(struct ibwire_wqe *wqe, const struct ibwire_qp *qp,
			const struct ib_send_wr *wr)
{
	bool is_local = wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV;
	struct ibwire_request *request = &wqe->request;
	int err = ibwire_wqe_fill(wqe, wr->wr_id, wr->sg_list, is_local ? 0 : wr->num_sge,
				  qp->cap.max_send_sge);

	if (err)
		return err;
	request->opcode = wr->opcode;
	request->flags = wr->send_flags | (qp->signal_all ? IB_SEND_SIGNALED : 0);
	request->immediate = wr->ex.imm_data; /* or the key to invalidate */

	switch (wr->opcode) {
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		request->remote =
			(struct ib_sge){ rdma_wr(wr)->remote_addr, wqe->length, rdma_wr(wr)->rkey };
		break;
	case IB_WR_REG_MR:
		request->key = reg_wr(wr)->key;
		request->access = reg_wr(wr)->access;
		request->remote = (struct ib_sge){ reg_wr(wr)->mr->iova, reg_wr(wr)->mr->length };
		break;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		break;
	default:
		return -EINVAL;
	}
	return request->flags & IB_SEND_INLINE ? take_inline_data(wqe, qp) : 0;
}

static enum ib_wc_opcode completion_of(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return IB_WC_RDMA_WRITE;
	case IB_WR_REG_MR:
		return IB_WC_REG_MR;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	default:
		return IB_WC_SEND;
	}
}

/* Ends a send, and the QP too if that failed. */
void ibwire_request_complete(struct ibwire_qp *qp, const struct ibwire_wqe *wqe,
			     enum ib_wc_status status)
{
	struct ib_wc wc = {
		.wr_id = wqe->wr_id,
		.status = status,
		.opcode = completion_of(wqe->request.opcode),
		.qp = &qp->ib,
		.byte_len = wqe->length,
	};

	if (status || (wqe->request.flags & IB_SEND_SIGNALED))
		ibwire_cq_add(qp->ib.send_cq, &wc, false);
	if (status)
		ibwire_qp_fail(qp, status);
}
