/* tables.h: the tables of the manual that come from the code. */
#pragma once

#include "text.h"

void td_print_devices(td_page_t page);
void td_print_settings(td_page_t page);
