#pragma once

/* The sum of the squares below count, each from a task of its own. */
int sum_of_squares(int count);
