/* Space is cut into voxels as wide as the greatest distance, so a point's partners are in the 27 voxels around it.
 * Voxels make up tiles, and tiles are hashed into buckets, which takes no memory for empty space. A point also goes to
 * the buckets of the tiles that it borders on, so each bucket can be searched alone, in the processor's cache.
 *
 * There a bit for each voxel clears most points at once. The rest are compared with the points in the blocks around
 * them, which are on two lists. "Spaced" points are not near to one another, so a block has few. The "heaped" ones may
 * be any number, but are looked at only by a point that is about to become a spaced one. */
#include "sim/atoms/crowding.h"

#include "base/arena.h"
#include "formats/geometry.h"
#include "sim/atoms/threads.h"

enum {
    TILE_BITS = 6, /* a row of a tile's voxels is one word */
    TILE_MASK = (1 << TILE_BITS) - 1,
    BLOCK_BITS = 2,
    LIST_BITS = 12,
    POINTS_OF_A_BUCKET = 256,
    FEW_POINTS = 48, /* for which trying each pair is faster */
    PREFETCH_AHEAD = 16,
};

struct voxel {
    uint64_t at[3];
};

struct entry {
    uint32_t point : 31;
    uint32_t is_guest : 1; /* from another bucket's tile */
};

struct search {
    const struct position *points;
    const bool *is_passive;
    int64_t count;
    double distance;
    int threads;
    uint32_t bucket_count;
    int64_t *ends; /* of each bucket's entries */
    struct entry *entries;
    uint32_t *links; /* for each entry, the next on its list */
};

/* A list is 0, or 1 + the place of its first entry in the bucket. */
struct bucket {
    const struct position *points;
    const struct entry *entries;
    uint32_t *links;
    double distance;
    uint64_t taken[1 << TILE_BITS][1 << TILE_BITS];
    uint32_t spaced[1 << LIST_BITS], heaped[1 << LIST_BITS];
};

static bool are_near(struct position a, struct position b, double distance)
{
    return squared_distance(a, b) < distance * distance;
}

/* The offset makes each index positive, so that the cast rounds down, and puts the origin in the middle of a tile. The
 * sums all round to the same step, which cannot part two points by a further voxel. */
static struct voxel voxel_of(struct position point)
{
    const double offset = 0x1.8p40 + 0.5 * (1 << TILE_BITS);
    struct voxel voxel;
    for (int axis = 0; axis < 3; axis++)
        voxel.at[axis] = (uint64_t)(int64_t)(point.at[axis] / CROWDING_DISTANCE + offset);
    return voxel;
}

static uint32_t hash_of(uint64_t x, uint64_t y, uint64_t z)
{
    uint64_t mixed = x * 0x9e3779b97f4a7c15 + y * 0xc2b2ae3d27d4eb4f + z * 0x165667b19e3779f9;
    return (uint32_t)(((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93) >> 32);
}

static uint32_t bucket_of(const struct search *search, uint32_t hash)
{
    return (uint32_t)((uint64_t)hash * search->bucket_count >> 32);
}

/* The cubes of 2^bits voxels a side that reach within a voxel of this one. Its own comes first. */
static inline int hashes_around(struct voxel voxel, int bits, uint32_t hashes[8])
{
    uint64_t own[3];
    uint64_t step[3]; /* to the other cube along this axis, or 0 */
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        own[axis] = voxel.at[axis] >> bits;
        step[axis] = ((voxel.at[axis] - 1) >> bits) + ((voxel.at[axis] + 1) >> bits) - 2 * own[axis];
        axes |= (unsigned)(step[axis] != 0) << axis;
    }
    int count = 0;
    unsigned moves = 0;
    do {
        hashes[count++] = hash_of(own[0] + (moves & 1) * step[0], own[1] + (moves >> 1 & 1) * step[1],
                                  own[2] + (moves >> 2) * step[2]);
        moves = (moves - axes) & axes; /* the next subset of them */
    } while (moves != 0);
    return count;
}

static int add_if_new(uint32_t *buckets, int count, uint32_t bucket)
{
    for (int i = 0; i < count; i++)
        if (buckets[i] == bucket)
            return count;
    buckets[count] = bucket;
    return count + 1;
}

/* Its own comes first. */
static inline int buckets_of(const struct search *search, struct position point, uint32_t buckets[8])
{
    struct voxel voxel = voxel_of(point);
    const uint64_t *at = voxel.at;
    uint64_t borders = 0;
    for (int axis = 0; axis < 3; axis++)
        borders |= (at[axis] - 1) ^ (at[axis] + 1);
    buckets[0] = bucket_of(search, hash_of(at[0] >> TILE_BITS, at[1] >> TILE_BITS, at[2] >> TILE_BITS));
    if (borders <= TILE_MASK)
        return 1;
    uint32_t hashes[8];
    int count = 1;
    for (int n = hashes_around(voxel, TILE_BITS, hashes); --n > 0;)
        count = add_if_new(buckets, count, bucket_of(search, hashes[n]));
    return count;
}

/* Moves each bucket's place on by the entries that one part of the points has there, and writes those if there is
 * room for them by now. */
static void deal_part(const struct search *search, int part, int64_t *places)
{
    uint32_t buckets[8];
    int64_t end = part_start(search->count, part + 1, search->threads);
    for (int64_t i = part_start(search->count, part, search->threads); i < end; i++) {
        for (int n = buckets_of(search, search->points[i], buckets); n-- > 0;) {
            int64_t place = places[buckets[n]]++;
            if (search->entries)
                search->entries[place] = (struct entry){(uint32_t)i & INT32_MAX, n > 0};
        }
    }
}

/* `places` has a row of buckets for each part. */
static void deal_points(const struct search *search, int64_t *places)
{
#pragma omp parallel for num_threads(search->threads)
    for (int part = 0; part < search->threads; part++)
        deal_part(search, part, places + (size_t)part * search->bucket_count);
}

/* A counting sort, which leaves each bucket's points in their order. */
static bool fill_buckets(struct search *search, struct arena *arena, struct error *error)
{
    size_t buckets = search->bucket_count = (uint32_t)DIVIDE_UP(search->count, POINTS_OF_A_BUCKET);
    size_t parts = (size_t)search->threads;
    int64_t *places = arena_array(arena, parts * buckets, sizeof *places, error);
    if (!places)
        return false;
    deal_points(search, places);
    int64_t total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        for (size_t part = 0; part < parts; part++) {
            int64_t size = places[part * buckets + bucket];
            places[part * buckets + bucket] = total;
            total += size;
        }
    }

    search->entries = arena_array(arena, (size_t)total, sizeof *search->entries, error);
    search->links = arena_array(arena, (size_t)total, sizeof *search->links, error);
    if (!search->entries || !search->links)
        return false;
    deal_points(search, places);
    search->ends = places + (parts - 1) * buckets;
    return true;
}

/* Marks a voxel, and tells whether one around it may have been marked before. Opposite faces of a tile, and the tiles
 * of a bucket, share their bits. */
static bool take_voxel(struct bucket *bucket, struct voxel voxel)
{
    const uint64_t *at = voxel.at;
    uint64_t around = 0;
    for (uint64_t x = 0; x < 3; x++) {
        const uint64_t *plane = bucket->taken[(at[0] + x - 1) & TILE_MASK];
        around |= plane[(at[1] - 1) & TILE_MASK] | plane[at[1] & TILE_MASK] | plane[(at[1] + 1) & TILE_MASK];
    }
    bucket->taken[at[0] & TILE_MASK][at[1] & TILE_MASK] |= 1ULL << (at[2] & TILE_MASK);
    around |= (around << 1 | around >> TILE_MASK) | (around >> 1 | around << TILE_MASK);
    return around >> (at[2] & TILE_MASK) & 1;
}

static uint32_t list_of(uint32_t hash)
{
    return hash >> (32 - LIST_BITS);
}

static bool lists_have_partner(const struct bucket *bucket, const uint32_t *lists, const uint32_t *hashes, int count,
                               struct position point)
{
    for (int n = 0; n < count; n++)
        for (uint32_t link = lists[list_of(hashes[n])]; link; link = bucket->links[link - 1])
            if (are_near(point, bucket->points[bucket->entries[link - 1].point], bucket->distance))
                return true;
    return false;
}

/* True if it is near to an earlier one. */
static bool enter_point(struct bucket *bucket, uint32_t place)
{
    struct position point = bucket->points[bucket->entries[place].point];
    struct voxel voxel = voxel_of(point);
    uint32_t hashes[8];
    hashes[0] = hash_of(voxel.at[0] >> BLOCK_BITS, voxel.at[1] >> BLOCK_BITS, voxel.at[2] >> BLOCK_BITS);
    int count = take_voxel(bucket, voxel) ? hashes_around(voxel, BLOCK_BITS, hashes) : 0;
    bool is_heaped = lists_have_partner(bucket, bucket->spaced, hashes, count, point);
    bool is_crowded = is_heaped || lists_have_partner(bucket, bucket->heaped, hashes, count, point);
    uint32_t *list = (is_heaped ? bucket->heaped : bucket->spaced) + list_of(hashes[0]);
    bucket->links[place] = *list;
    *list = place + 1;
    return is_crowded;
}

static void count_point(const struct search *search, int64_t point, struct crowding *crowding)
{
    if (search->is_passive && search->is_passive[point])
        return;
    crowding->count++;
    crowding->first = LESSER(crowding->first, point);
}

static struct crowding search_bucket(const struct search *search, uint32_t number)
{
    struct crowding crowding = {.first = INT64_MAX};
    int64_t start = number > 0 ? search->ends[number - 1] : 0;
    uint32_t count = (uint32_t)(search->ends[number] - start);
    if (count < 2)
        return crowding;
    struct bucket bucket = {search->points, search->entries + start, search->links + start, search->distance};
    for (uint32_t place = 0; place < count; place++) {
        __builtin_prefetch(&bucket.points[bucket.entries[LESSER(place + PREFETCH_AHEAD, count - 1)].point]);
        if (enter_point(&bucket, place) && !bucket.entries[place].is_guest)
            count_point(search, bucket.entries[place].point, &crowding);
    }
    return crowding;
}

static struct crowding search_buckets(const struct search *search)
{
    int64_t count = 0;
    int64_t first = INT64_MAX;
#pragma omp parallel for schedule(dynamic, 8) num_threads(search->threads) reduction(+ : count) reduction(min : first)
    for (uint32_t number = 0; number < search->bucket_count; number++) {
        struct crowding found = search_bucket(search, number);
        count += found.count;
        first = LESSER(first, found.first);
    }
    return (struct crowding){count, first};
}

/* The point itself if no earlier one is near. */
static int64_t partner_of(const struct search *search, int64_t point)
{
    int64_t partner = 0;
    while (partner < point && !are_near(search->points[partner], search->points[point], search->distance))
        partner++;
    return partner;
}

static struct crowding search_pairs(const struct search *search)
{
    struct crowding crowding = {.first = INT64_MAX};
    for (int64_t point = 0; point < search->count; point++)
        if (partner_of(search, point) < point)
            count_point(search, point, &crowding);
    return crowding;
}

/* It needs no sorting and no threads, which would take most of the time of a file with many small frames. */
static struct crowding search_only_bucket(struct search search)
{
    struct entry entries[POINTS_OF_A_BUCKET];
    uint32_t links[POINTS_OF_A_BUCKET];
    for (uint32_t i = 0; i < search.count; i++)
        entries[i] = (struct entry){i & INT32_MAX};
    search.entries = entries;
    search.links = links;
    search.ends = &search.count;
    return search_bucket(&search, 0);
}

bool crowding_find(struct crowding *crowding, const struct position *points, const bool *is_passive, int64_t count,
                   double distance, int threads, struct error *error)
{
    struct arena arena = {0};
    struct search search = {points, is_passive, count, distance, threads};
    bool ok = count <= POINTS_OF_A_BUCKET || fill_buckets(&search, &arena, error);
    if (ok)
        *crowding = count <= FEW_POINTS           ? search_pairs(&search)
                    : count <= POINTS_OF_A_BUCKET ? search_only_bucket(search)
                                                  : search_buckets(&search);
    if (ok && crowding->count > 0)
        crowding->partner = partner_of(&search, crowding->first);
    arena_release(&arena);
    return ok;
}
