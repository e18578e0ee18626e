/* A sorted array, with running totals that are brought up to date when they are asked for. A job's place in the whole
 * queue then takes one bisection for each user. */
#include "queue/line.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 16 };

/* So that the totals always rise, and no two jobs share a place. */
#define LEAST_SECONDS 1e-3

static void resize(struct line *line, size_t capacity)
{
    line->capacity = GREATER(capacity, LEAST_CAPACITY);
    line->places = must_have(reallocarray(line->places, line->capacity, sizeof *line->places));
}

size_t line_rank(const struct line *line, const struct ticket *ticket)
{
    size_t low = 0;
    for (size_t high = line->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ticket_goes_before(&line->places[middle].ticket, ticket))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void line_add(struct line *line, struct place place)
{
    if (line->count == line->capacity)
        resize(line, 2 * line->capacity);
    size_t rank = line_rank(line, &place.ticket);
    memmove(&line->places[rank + 1], &line->places[rank], (line->count++ - rank) * sizeof place);
    place.seconds = GREATER(place.seconds, LEAST_SECONDS);
    line->places[rank] = place;
    line->summed = LESSER(line->summed, rank);
}

void line_remove(struct line *line, const struct ticket *ticket)
{
    size_t rank = line_rank(line, ticket);
    if (rank == line->count || line->places[rank].ticket.id != ticket->id)
        return;
    memmove(&line->places[rank], &line->places[rank + 1], (--line->count - rank) * sizeof *line->places);
    line->summed = LESSER(line->summed, rank);
    if (line->capacity > LEAST_CAPACITY && line->count < line->capacity / 4)
        resize(line, line->capacity / 2);
}

void line_clear(struct line *line)
{
    free(line->places);
    *line = (struct line){0};
}

static struct workload work_through(const struct place *place)
{
    return (struct workload){place->ahead.all + place->seconds,
                             place->ahead.in_short_jobs + (place->ticket.is_short ? place->seconds : 0)};
}

struct workload line_work(struct line *line, size_t count)
{
    for (; line->summed < count; line->summed++)
        line->places[line->summed].ahead =
            line->summed > 0 ? work_through(&line->places[line->summed - 1]) : (struct workload){0};
    return count > 0 ? work_through(&line->places[count - 1]) : (struct workload){0};
}

static bool starts_before(const struct place *place, const struct ticket *other, double lead)
{
    const struct ticket *own = &place->ticket;
    if (own->is_suspect != other->is_suspect || own->admin_priority != other->admin_priority)
        return ticket_goes_before(own, other);
    return place->ahead.all != lead ? place->ahead.all < lead : own->id < other->id;
}

size_t line_count_before(struct line *line, const struct ticket *other, double lead)
{
    line_work(line, line->count);
    size_t low = 0;
    for (size_t high = line->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (starts_before(&line->places[middle], other, lead))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
