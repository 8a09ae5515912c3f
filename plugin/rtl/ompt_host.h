/* ompt_host.h: stands between libomp and an OMPT tool, where the plugin's tasks and threads would
 * upset either. A tool that libomp has started before the plugin goes without. */
#pragma once

/* At start-up. */
void td_ompt_host_init(void);
