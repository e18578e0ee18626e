/* simq status */
#include "client/commands.h"

#include "base/text.h"
#include "client/connection.h"
#include "client/request.h"
#include "client/table.h"
#include "client/terminal.h"

static const char *cell_of_bytes(struct arena *arena, const cJSON *object, const char *name)
{
    return text_of_bytes(arena, json_get_number(object, name, 0));
}

/* A cluster has no total. */
static const char *cell_of_memory(struct arena *arena, const cJSON *device)
{
    const char *used = cell_of_bytes(arena, device, "memory_used_bytes");
    if (json_get_number(device, "memory_bytes", 0) == 0)
        return used;
    return arena_printf(arena, "%s of %s", used, cell_of_bytes(arena, device, "memory_bytes"));
}

static void print_box(struct simq *simq, const cJSON *status, const cJSON *me)
{
    struct arena *arena = simq->arena;
    struct buffer *counts = buffer_new(arena, BUFFER_NO_CEILING);
    const cJSON *queue = json_get(status, "queue");
    for (const cJSON *count = cJSON_IsObject(queue) ? queue->child : NULL; count; count = count->next)
        buffer_printf(counts, "%s%s %s", counts->length ? ", " : "", cell_of(arena, count), count->string);

    struct table *table = table_new(arena, "");
    table_add(table, "daemon",
              arena_printf(arena, "simqd %s at %s%s", cell_of_member(arena, status, "version"), simq->connection->url,
                           cJSON_IsTrue(json_get(status, "draining")) ? ", draining: no job will start" : ""));
    table_add(table, "you",
              arena_printf(arena, "%s (%s), storing %s", cell_of_member(arena, me, "name"),
                           cell_of_member(arena, me, "role"), cell_of_bytes(arena, me, "stored_bytes")));
    table_add(table, "jobs", counts->data);
    table_add(table, "disk", arena_printf(arena, "%s free", cell_of_bytes(arena, status, "disk_free_bytes")));
    table_print(table);
}

static void print_devices(struct arena *arena, const cJSON *devices)
{
    struct table *table = table_new(arena, "");
    table_add(table, "DEVICE", "MODEL", "STATE", "SLOTS", "MEMORY", "RUNNING");
    FOR_EACH_MEMBER (device, devices) {
        const cJSON *running = json_get(device, "running");
        table_add(table, cell_of_member(arena, device, "name"), cell_of_member(arena, device, "model"),
                  cell_of_member(arena, device, "state"),
                  arena_printf(arena, "%d of %s", cJSON_GetArraySize(running), cell_of_member(arena, device, "slots")),
                  cell_of_memory(arena, device), cell_of_list(arena, running, " "));
    }
    table_print(table);
    FOR_EACH_MEMBER (device, devices)
        if (json_get_string(device, "problem", NULL))
            print("%s: %s", cell_of_member(arena, device, "name"), cell_of_member(arena, device, "problem"));
}

bool command_status(struct simq *simq)
{
    cJSON *status = request_get(simq, simq->arena, "/v1/status");
    const cJSON *me = status ? request_get(simq, simq->arena, "/v1/me") : NULL;
    if (!me)
        return false;
    if (simq->json) {
        json_set_copy(status, "me", me);
        print_json(status);
        return true;
    }
    print_box(simq, status, me);
    print_lines("\n");
    print_devices(simq->arena, json_get(status, "devices"));
    return true;
}
