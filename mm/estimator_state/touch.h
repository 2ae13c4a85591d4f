/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_STATE_TOUCH_H
#define _MM_ESTIMATOR_STATE_TOUCH_H

#include <linux/mm.h>

/**
 * struct cbmm_touch - where a fault lies among the pages that were written before
 * @direction: 1 if it continues a run upwards, -1 if downwards, or else 0
 * @among: there are such pages nearby on both sides
 */
struct cbmm_touch {
	int direction;
	bool among;
};

struct cbmm_touch cbmm_locate_touch(struct vm_fault *vmf);
unsigned int cbmm_run_behind(struct vm_fault *vmf, int direction);
unsigned int cbmm_room_ahead(struct vm_fault *vmf, int direction, unsigned int most);
bool cbmm_follows_full_block(const struct vm_fault *vmf);
bool cbmm_has_dense_neighbour(const struct vm_fault *vmf);
bool cbmm_holds_data(struct vm_area_struct *vma, unsigned long address);
bool cbmm_holds_zeroes(struct vm_area_struct *vma, unsigned long address);
unsigned int cbmm_pages_written(struct mm_struct *mm, unsigned long address);

#endif /* _MM_ESTIMATOR_STATE_TOUCH_H */
