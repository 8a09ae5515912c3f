#include "reader/paje_syntax.h"

#include "base/messages.h"

#include <stdlib.h>
#include <string.h>

#define ROLE(name) (1U << TD_PAJE_##name)
#define ON_CONTAINER (ROLE(TIME) | ROLE(TYPE) | ROLE(CONTAINER))
#define WITH_VALUE (ON_CONTAINER | ROLE(VALUE))
#define ON_LINK (WITH_VALUE | ROLE(LINKED_CONTAINER) | ROLE(KEY))
#define NAMING (ROLE(NAME) | ROLE(TYPE))

typedef struct {
    const char *name;
    td_paje_action_t action;
    unsigned required;
} td_paje_kind_t;

static const td_paje_kind_t kinds[] = {
    {"PajeDefineContainerType", TD_PAJE_DEFINE_TYPE, ROLE(NAME)},
    {"PajeDefineStateType", TD_PAJE_DEFINE_TYPE, ROLE(NAME)},
    {"PajeDefineEventType", TD_PAJE_DEFINE_TYPE, ROLE(NAME)},
    {"PajeDefineVariableType", TD_PAJE_DEFINE_TYPE, ROLE(NAME)},
    {"PajeDefineLinkType", TD_PAJE_DEFINE_TYPE, ROLE(NAME)},
    {"PajeDefineEntityValue", TD_PAJE_DEFINE_VALUE, NAMING},
    {"PajeCreateContainer", TD_PAJE_CREATE, ROLE(NAME) | ON_CONTAINER},
    {"PajeDestroyContainer", TD_PAJE_DESTROY, ROLE(NAME) | ROLE(TIME)},
    {"PajeSetState", TD_PAJE_SET_STATE, WITH_VALUE},
    {"PajePushState", TD_PAJE_PUSH_STATE, WITH_VALUE},
    {"PajePopState", TD_PAJE_POP_STATE, ON_CONTAINER},
    {"PajeResetState", TD_PAJE_RESET_STATE, ON_CONTAINER},
    {"PajeSetVariable", TD_PAJE_SET_VARIABLE, WITH_VALUE},
    {"PajeAddVariable", TD_PAJE_ADD_VARIABLE, WITH_VALUE},
    {"PajeSubVariable", TD_PAJE_SUB_VARIABLE, WITH_VALUE},
    {"PajeStartLink", TD_PAJE_START_LINK, ON_LINK},
    {"PajeEndLink", TD_PAJE_END_LINK, ON_LINK},
    {"PajeNewEvent", TD_PAJE_NEW_EVENT, WITH_VALUE},
};

/* Each role's present name comes before those of older versions of Pajé. */
static const struct {
    const char *name;
    td_paje_role_t role;
} roles[] = {
    {"Time", TD_PAJE_TIME},
    {"Name", TD_PAJE_NAME},
    {"Alias", TD_PAJE_ALIAS},
    {"Type", TD_PAJE_TYPE},
    {"ContainerType", TD_PAJE_TYPE},
    {"EntityType", TD_PAJE_TYPE},
    {"Container", TD_PAJE_CONTAINER},
    {"Value", TD_PAJE_VALUE},
    {"StartContainer", TD_PAJE_LINKED_CONTAINER},
    {"EndContainer", TD_PAJE_LINKED_CONTAINER},
    {"SourceContainer", TD_PAJE_LINKED_CONTAINER},
    {"DestContainer", TD_PAJE_LINKED_CONTAINER},
    {"Key", TD_PAJE_KEY},
};

typedef struct td_paje_definition {
    const td_paje_kind_t *kind;
    unsigned present;
    size_t count;
    td_paje_role_t roles[TD_MOST_FIELDS]; /* TD_PAJE_ROLES for an added field */
    char *names[TD_MOST_FIELDS];
} td_paje_definition_t;

typedef struct {
    char *items[1 + TD_MOST_FIELDS];
    size_t count;
} td_words_t;

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool split(td_trace_t *trace, char *at, td_words_t *words)
{
    for (words->count = 0;;) {
        while (is_blank(*at)) {
            at++;
        }
        if (*at == '\0' || *at == '#') {
            return true;
        }
        if (words->count == 1 + TD_MOST_FIELDS) {
            return td_trace_reject(trace, "it has over %d fields", TD_MOST_FIELDS);
        }
        bool is_quoted = *at == '"';
        char *word = at += is_quoted;
        if (is_quoted && (at = strchr(at, '"')) == NULL) {
            return td_trace_reject(trace, "a quotation mark is not closed");
        }
        while (!is_quoted && *at != '\0' && !is_blank(*at)) {
            at++;
        }
        if (*at != '\0') {
            *at++ = '\0';
        }
        if (is_quoted && trace->is_own) {
            td_unescape(word);
        }
        words->items[words->count++] = word;
    }
}

static bool begin_definition(td_paje_syntax_t *syntax, td_trace_t *trace, const td_words_t *words)
{
    if (words->count != 3 || strcmp(words->items[0], "EventDef") != 0) {
        return td_trace_reject(trace, "expected %%EventDef, an event's name and its number");
    }
    if (td_names_find(&syntax->definitions, words->items[2]) != NULL) {
        return td_trace_reject(trace, "event %.60s is defined twice", words->items[2]);
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, words->items[1]) == 0) {
            syntax->unfinished = td_allocate_zeroed(1, sizeof *syntax->unfinished);
            syntax->unfinished->kind = &kinds[i];
            td_names_put(&syntax->definitions, words->items[2], syntax->unfinished);
            return true;
        }
    }
    return td_trace_reject(trace, "Paje has no event \"%.60s\"", words->items[1]);
}

static bool add_field(td_paje_definition_t *definition, td_trace_t *trace, const td_words_t *words)
{
    if (words->count != 2) {
        return td_trace_reject(trace, "expected a field's name and type, or %%EndEventDef");
    }
    if (definition->count == TD_MOST_FIELDS) {
        return td_trace_reject(trace, "the event has over %d fields", TD_MOST_FIELDS);
    }
    unsigned wanted = (definition->kind->required | ROLE(ALIAS)) & ~definition->present;
    td_paje_role_t role = TD_PAJE_ROLES;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if (strcmp(roles[i].name, words->items[0]) == 0 && (wanted & 1U << roles[i].role) != 0) {
            role = roles[i].role;
            definition->present |= 1U << role;
        }
    }
    definition->roles[definition->count] = role;
    definition->names[definition->count++] = td_format("%s", words->items[0]);
    return true;
}

static bool end_definition(td_paje_syntax_t *syntax, td_trace_t *trace)
{
    const td_paje_definition_t *definition = syntax->unfinished;
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++) {
        if ((definition->kind->required & ~definition->present & 1U << roles[i].role) != 0) {
            return td_trace_reject(trace, "%s lacks the field %s", definition->kind->name,
                                   roles[i].role == TD_PAJE_LINKED_CONTAINER
                                       ? "StartContainer or EndContainer"
                                       : roles[i].name);
        }
    }
    syntax->unfinished = NULL;
    return true;
}

static bool parse_header(td_paje_syntax_t *syntax, td_trace_t *trace, const td_words_t *words)
{
    if (syntax->unfinished == NULL) {
        return begin_definition(syntax, trace, words);
    }
    return strcmp(words->items[0], "EndEventDef") == 0
               ? end_definition(syntax, trace)
               : add_field(syntax->unfinished, trace, words);
}

bool td_paje_parse(td_paje_syntax_t *syntax, td_trace_t *trace, char *line,
                   td_paje_event_t *event_p)
{
    while (is_blank(*line)) {
        line++;
    }
    bool is_header = *line == '%';
    td_words_t words;
    if (!split(trace, line + is_header, &words) || words.count == 0) {
        return false;
    }
    if (is_header) {
        parse_header(syntax, trace, &words);
        return false;
    }
    if (syntax->unfinished != NULL) {
        return td_trace_reject(trace, "%%EndEventDef is missing before it");
    }
    const td_paje_definition_t *definition = td_names_find(&syntax->definitions, words.items[0]);
    if (definition == NULL) {
        return td_trace_reject(trace, "the header defines no event \"%.60s\"", words.items[0]);
    }
    if (words.count - 1 != definition->count) {
        return td_trace_reject(trace, "event %.60s (%s) has %zu fields, but the header defines %zu",
                               words.items[0], definition->kind->name, words.count - 1,
                               definition->count);
    }
    event_p->action = definition->kind->action;
    memset((void *)event_p->words, 0, sizeof event_p->words);
    td_fields_t *fields = &event_p->fields;
    fields->count = 0;
    for (size_t i = 1; i < words.count; i++) {
        if (definition->roles[i - 1] != TD_PAJE_ROLES) {
            event_p->words[definition->roles[i - 1]] = words.items[i];
        } else {
            fields->names[fields->count] = definition->names[i - 1];
            fields->values[fields->count++] = words.items[i];
        }
    }
    return true;
}

static void free_definition(void *pointer)
{
    td_paje_definition_t *definition = pointer;
    for (size_t i = 0; i < definition->count; i++) {
        free(definition->names[i]);
    }
    free(definition);
}

void td_paje_syntax_free(td_paje_syntax_t *syntax)
{
    td_names_clear(&syntax->definitions, free_definition);
}
