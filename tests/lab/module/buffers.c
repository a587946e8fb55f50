// SPDX-License-Identifier: MIT OR GPL-2.0-only
/* Checks the keys of a work request's buffers, and copies between buffers that have passed. */
#include <linux/mm.h>

#include "ibwire.h"

#define REMOTE_ACCESS (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

/* An access of 0 is a local read, which every region allows. */
bool ibwire_may_access(const struct ibwire_qp *qp, const struct ib_sge *sge, int access)
{
	const struct ibwire_mr *mr;

	if (!sge->length)
		return true;
	if (sge->lkey == IBWIRE_DMA_LKEY)
		return !qp->of_user && !(access & REMOTE_ACCESS);
	mr = ibwire_mr_find(sge->lkey);
	return mr && mr->valid && mr->key == sge->lkey && mr->ib.pd == qp->ib.pd &&
	       (mr->access & access) == access && sge->addr >= mr->iova &&
	       sge->length <= mr->length && sge->addr - mr->iova <= mr->length - sge->length;
}

static bool may_access_all(const struct ibwire_qp *qp, const struct ibwire_wqe *wqe, int access)
{
	int i;

	for (i = 0; i < wqe->num_sge; i++)
		if (!ibwire_may_access(qp, &wqe->sge[i], access))
			return false;
	return true;
}

bool ibwire_may_gather(const struct ibwire_qp *qp, const struct ibwire_wqe *wqe)
{
	return (wqe->request.flags & IB_SEND_INLINE) || may_access_all(qp, wqe, 0);
}

bool ibwire_may_scatter(const struct ibwire_qp *qp, const struct ibwire_wqe *wqe)
{
	return may_access_all(qp, wqe, IB_ACCESS_LOCAL_WRITE);
}

struct ib_sge ibwire_kernel_buffer(const void *data, size_t length)
{
	return (struct ib_sge){ (uintptr_t)data, length, IBWIRE_DMA_LKEY };
}

/*
 * Finds the byte at an offset in a list of buffers, and steps the list up to it. Cuts the length
 * to what lies there in one piece.
 */
static void *locate(const struct ib_sge **list, size_t *offset, size_t *length)
{
	const struct ibwire_mr *mr;
	u64 address;

	while (*offset >= (*list)->length)
		*offset -= (*list)++->length;
	*length = min(*length, (*list)->length - *offset);
	address = (*list)->addr + *offset;
	if ((*list)->lkey == IBWIRE_DMA_LKEY)
		return (void *)(uintptr_t)address;

	mr = ibwire_mr_find((*list)->lkey);
	*length = min(*length, PAGE_SIZE - offset_in_page(address));
	return page_address(mr->pages[PFN_DOWN(address) - PFN_DOWN(mr->iova)]) +
	       offset_in_page(address);
}

/* Both lists must be long enough. */
void ibwire_copy(const struct ib_sge *to, size_t to_offset, const struct ib_sge *from,
		 size_t length)
{
	size_t from_offset = 0;

	while (length) {
		size_t part = length;
		void *target = locate(&to, &to_offset, &part);
		const void *source = locate(&from, &from_offset, &part);

		memcpy(target, source, part);
		to_offset += part;
		from_offset += part;
		length -= part;
	}
}
