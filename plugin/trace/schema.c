#include "trace/schema.h"

#include "trace/figures.h"
#include "trace/line.h"

#include <string.h>

/* A field is a string unless it has a type. Counts are too, since Pajé's int has 32 bits. */
#define TYPE "Alias", "Type", "Name"
#define CONTAINER "Time date", "Alias", "Type", "Container", "Name"
#define POP "Time date", "Type", "Container"
#define ENTITY POP, "Value"

enum { MOST_FIELDS = 15 };

static const struct {
    const char *event, *fields[MOST_FIELDS + 1];
} definitions[TD_PAJE_LINE_KINDS] = {
    [TD_PAJE_CONTAINER_TYPE] = {"DefineContainerType", {TYPE}},
    [TD_PAJE_STATE_TYPE] = {"DefineStateType", {TYPE}},
    [TD_PAJE_EVENT_TYPE] = {"DefineEventType", {TYPE}},
    [TD_PAJE_LINK_TYPE] = {"DefineLinkType",
                           {"Alias", "Type", "StartContainerType", "EndContainerType", "Name"}},
    [TD_PAJE_VALUE] = {"DefineEntityValue", {TYPE, "Color color"}},
    [TD_PAJE_TRACK] = {"CreateContainer", {CONTAINER}},
    [TD_PAJE_JOB] = {"CreateContainer", {CONTAINER, "Version int"}},
    [TD_PAJE_RANK] = {"CreateContainer", {CONTAINER, "Rank int", "Host"}},
    [TD_PAJE_DEVICE] = {"CreateContainer",
                        {CONTAINER, "Kind", "Threads int", "Speed double", "Model"}},
    [TD_PAJE_DESTROY] = {"DestroyContainer", {"Time date", "Type", "Name"}},
    [TD_PAJE_PUSH_KERNEL] = {"PushState",
                             {ENTITY, "Origin int", "Serial", "Created date", "Trips", "Stay",
                              "Threads int"}},
    [TD_PAJE_POP_KERNEL] = {"PopState", {POP, "Threads int", "Held double", "Slices", "Helped"}},
    [TD_PAJE_PUSH_CALL] = {"PushState", {ENTITY, "Bytes"}},
    [TD_PAJE_POP_CALL] = {"PopState", {POP}},
    [TD_PAJE_START_LINK] = {"StartLink", {ENTITY, "StartContainer", "Key"}},
    [TD_PAJE_END_LINK] = {"EndLink", {ENTITY, "EndContainer", "Key", "Serial", "Bytes"}},
    [TD_PAJE_SETTING] = {"NewEvent", {ENTITY, "Text"}},
    [TD_PAJE_SOURCE] = {"NewEvent", {ENTITY, "Place"}},
    [TD_PAJE_PHASE] = {"NewEvent", {ENTITY, "Number"}},
    [TD_PAJE_STAY] = {"NewEvent",
                      {ENTITY, "Reason", "Tasks", "Cause", "Culprit", "Remedy", "Place"}},
    [TD_PAJE_PROGRESS] = {"NewEvent",
                          {ENTITY, "Created", "Run", "Sent", "Received", "Returned",
                           "RefusedMemory", "RefusedCode", "BytesSent", "BytesReceived",
                           "SchedulerNanoseconds", "Lost"}},
    [TD_PAJE_CLOCK] = {"NewEvent", {ENTITY, "Offset double", "Error double"}},
    [TD_PAJE_RESIZE] = {"NewEvent", {ENTITY, "Threads int"}},
    [TD_PAJE_MARK] = {"NewEvent", {ENTITY}},
    [TD_PAJE_PUSH_LOAN] = {"PushState", {ENTITY, "Borrower int"}},
    [TD_PAJE_LABEL] = {"NewEvent", {ENTITY, "Serial"}},
    [TD_PAJE_TIMES] = {"NewEvent", {ENTITY}}, /* and td_time_names */
    [TD_PAJE_DIAGNOSIS] = {"NewEvent", {ENTITY, "Cause", "Remedy", "Cores"}},
};

static const struct {
    td_paje_line_t kind;
    const char *fields;
} types[] = {
    {TD_PAJE_CONTAINER_TYPE, "J 0 Job"},
    {TD_PAJE_CONTAINER_TYPE, "R J Rank"},
    {TD_PAJE_CONTAINER_TYPE, "D R Device"},
    {TD_PAJE_CONTAINER_TYPE, "E D Executor"},
    {TD_PAJE_CONTAINER_TYPE, "T R Thread"},
    {TD_PAJE_STATE_TYPE, "K E Kernel"},
    {TD_PAJE_STATE_TYPE, "Y E Copy"},
    {TD_PAJE_STATE_TYPE, "C T Call"},
    {TD_PAJE_EVENT_TYPE, "Se J Setting"},
    {TD_PAJE_EVENT_TYPE, "So J Source"},
    {TD_PAJE_EVENT_TYPE, "Ma J Mark"},
    {TD_PAJE_EVENT_TYPE, "Ph R Phase"},
    {TD_PAJE_EVENT_TYPE, "St R Stay"},
    {TD_PAJE_EVENT_TYPE, "Pr R Progress"},
    {TD_PAJE_EVENT_TYPE, "Cl R Clock"},
    {TD_PAJE_EVENT_TYPE, "Re D Resize"},
    {TD_PAJE_LINK_TYPE, "M R R R Migration"},
    {TD_PAJE_LINK_TYPE, "X R R R Transfer"},
    {TD_PAJE_CONTAINER_TYPE, "O D Core"},
    {TD_PAJE_STATE_TYPE, "L O Loan"},
    {TD_PAJE_VALUE, "L,0 L lent \"0.90 0.62 0.00\""},
    {TD_PAJE_EVENT_TYPE, "Wh R Whole"},
    {TD_PAJE_EVENT_TYPE, "La R Label"},
    {TD_PAJE_EVENT_TYPE, "Ti R Times"},
    {TD_PAJE_EVENT_TYPE, "Di R Diagnosis"},
    {TD_PAJE_EVENT_TYPE, "Rs R Resume"},
};

static void define_event(td_paje_line_t kind, td_paje_sink_t *sink)
{
    td_line_t line = {0};
    td_line_add(&line, "%EventDef Paje");
    td_line_add(&line, definitions[kind].event);
    td_line_number(&line, kind);
    for (const char *const *field = definitions[kind].fields; *field != NULL; field++) {
        td_line_add(&line, "\n% ");
        td_line_add(&line, *field);
        td_line_add(&line, strchr(*field, ' ') == NULL ? " string" : "");
    }
    for (size_t i = 0; kind == TD_PAJE_TIMES && i < TD_TIME_KINDS; i++) {
        td_line_add(&line, "\n% ");
        td_line_add(&line, td_time_names[i]);
        td_line_word(&line, "double");
    }
    td_line_add(&line, "\n%EndEventDef\n");
    sink(line.text, line.size);
}

void td_schema_write(td_paje_sink_t *sink)
{
    for (td_paje_line_t kind = 0; kind < TD_PAJE_LINE_KINDS; kind++) {
        define_event(kind, sink);
    }
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        td_line_t line = {0};
        td_line_add_number(&line, types[i].kind);
        td_line_word(&line, types[i].fields);
        td_line_add(&line, "\n");
        sink(line.text, line.size);
    }
}
