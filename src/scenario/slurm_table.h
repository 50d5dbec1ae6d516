/* The tables that squeue and sacct print: parted by blanks, in columns over a rule of dashes, or
 * parted by a character as under --parsable. */
#pragma once

#include "base/text.h"

typedef enum {
    WEFT_SLURM_ID,
    WEFT_SLURM_NODE_LIST,
    WEFT_SLURM_NAME,
    WEFT_SLURM_STATE,
    WEFT_SLURM_NODE_COUNT,
    WEFT_SLURM_FIELDS,
} WeftSlurmField;

/* `fields` is indexed by WeftSlurmField, and holds NULL where the table has no such column. */
typedef bool WeftSlurmRowReader(void *context, const WeftLines *line, const char *const *fields,
                                GError **error);

bool weft_read_slurm_table(const WeftText *text, WeftSlurmRowReader *read_row, void *context,
                           GError **error);
