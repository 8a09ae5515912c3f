/* A program without offload code of its own. */
#include "reload.h"

int main(void)
{
    for (int round = 0; round < 4; round++) {
        reload(round, TARGETDART_OFFLOAD);
    }
    puts("reloaded");
}
