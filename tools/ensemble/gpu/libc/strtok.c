#include <string.h>

char *td_libc_strtok(char *text, const char *separators)
{
    static char *rest;
    char *token = text != NULL ? text : rest;
    if (token == NULL) {
        return NULL;
    }
    token += strspn(token, separators);
    rest = token + strcspn(token, separators);
    if (*rest != '\0') {
        *rest++ = '\0';
    }
    return *token != '\0' ? token : NULL;
}
