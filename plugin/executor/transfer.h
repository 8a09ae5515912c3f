/* transfer.h: gives data/ the memory of this rank's accelerators, and the copies. */
#pragma once

void td_transfer_init(void);
