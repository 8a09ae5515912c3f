/* cells.h: splits a row of pj_dump's CSV. pj_dump quotes nothing, so a name may take several cells;
 * a spreadsheet that has saved the file quotes as usual. */
#pragma once

#include <stddef.h>

enum { TD_MOST_CELLS = 256 };

/* Starts as all zeros but for the separator; free() on `text` ends it. */
typedef struct {
    char separator;
    size_t count;                     /* cells beyond the limit are dropped */
    char *items[TD_MOST_CELLS];       /* without quotes and outer blanks */
    const char *raw[TD_MOST_CELLS];   /* where each starts in the line */
    size_t raw_length[TD_MOST_CELLS]; /* without outer blanks */
    char *text;
    size_t capacity;
} td_cells_t;

/* The line must outlast the use of the cells. Empty cells at its end do not count. */
void td_cells_split(td_cells_t *cells, const char *line);

/* The cells from `first` to `last` as one text, which replaces the first and spoils the others. */
char *td_cells_join(td_cells_t *cells, size_t first, size_t last);

/* The last cell of a name that starts at `first`: a separator within brackets does not end it. */
size_t td_cells_bracket_end(const td_cells_t *cells, size_t first);
