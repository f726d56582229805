#include "halo/pattern/pattern.h"

#include "halo/pattern/images.h"

#include <limits.h>
#include <stdlib.h>

enum { PART_ALIGNMENT = 16 };

/* Gives an address to each cell of a block, or of a part of it. */
typedef struct {
    place origin;
    field_layout layout;
    bool needs_message;
    const image_run *runs; /* along each axis, if cells stand for others */
} view;

/* At work on one field. */
typedef struct {
    const geometry *space;
    selection chosen;
    const field *array;
    int index;
    pattern *result;
    hs_error *error;
} planner;

int geometry_reach(const geometry *space, int axis, int side) {
    int64_t reach = 0;
    for (int i = 0; i < space->field_count; i++)
        reach = max64(reach, field_reach(&space->fields[i], &space->block, axis, side));
    return (int)reach;
}

int geometry_deepest_halo(const geometry *space, int axis, int side) {
    int64_t deepest = 0;
    for (int i = 0; i < space->field_count; i++)
        deepest = max64(deepest, space->fields[i].shape.halo[axis][side]);
    return (int)deepest;
}

static bool is_exchanged(const geometry *space, int direction) {
    return direction != CENTRE && (space->corners || direction_is_face(direction));
}

static bool crosses_wall(const geometry *space, int direction, int axis) {
    return direction_along(direction, axis) != 0 &&
           space->block.has_wall[axis][direction_side(direction, axis)];
}

/* Ghosts beyond a wall or a wrap are images of what lies in the same direction but for that: the
 * rank's own cells, or a message. So no ghost is made from another, and one pass fills them all. */
static int source_of(const geometry *space, int direction) {
    for (int axis = 0; axis < AXES; axis++)
        if (space->wraps[axis] || crosses_wall(space, direction, axis))
            direction = direction_without(direction, axis);
    return direction;
}

static bool has_message(const geometry *space, int direction) {
    return is_exchanged(space, direction) && source_of(space, direction) == direction;
}

static int message_parts(const planner *p, place_kind kind, int direction, hs_box parts[SIDES]) {
    const hs_box box =
        (kind == IN_SEND_BUFFER ? sent_box : ghost_box)(p->array, &p->space->block, direction);
    return bands_clip(&p->space->bands, p->chosen.pair, box, parts);
}

static int64_t *bytes_so_far(const planner *p, place_kind kind, int direction) {
    return &(kind == IN_SEND_BUFFER ? p->result->send_bytes : p->result->receive_bytes)[direction];
}

static int64_t bytes_with(const planner *p, int64_t bytes, hs_box part) {
    return round_up(bytes, PART_ALIGNMENT) + box_volume(part) * p->array->shape.element_size;
}

/* A message holds each field in turn, band by band: the part of this one that has the row `y`. */
static view message_view(const planner *p, place_kind kind, int direction, int64_t y) {
    hs_box parts[SIDES] = {0};
    const int count = message_parts(p, kind, direction, parts);
    const int part = count == SIDES && y >= parts[HIGH].lo[Y] ? HIGH : LOW;
    int64_t start = *bytes_so_far(p, kind, direction);
    if (part == HIGH)
        start = bytes_with(p, start, parts[LOW]);
    const bool is_x_face = p->chosen.is_compact && direction_along(direction, X) != 0;
    view result = {.origin = {kind, direction, round_up(start, PART_ALIGNMENT)},
                   .layout = is_x_face ? p->array->x_faces : p->array->array};
    int64_t stride = p->array->shape.element_size;
    for (int i = 0; i < AXES; i++) {
        result.layout.stride[result.layout.order[i]] = stride;
        stride *= box_extent(parts[part], result.layout.order[i]);
    }
    result.origin.offset -= dot3(parts[part].lo, result.layout.stride);
    return result;
}

/* Where the rank keeps the cells at the low (-1) or high (1) end of x, or whole rows (0). */
static view own_view(const planner *p, int x_end) {
    if (!p->chosen.is_compact || x_end == 0)
        return (view){{IN_ARRAY, p->index, p->array->origin}, .layout = p->array->array};
    const int64_t cut_out = p->space->block.extent[X] - 4 * (int64_t)p->space->x_face_depth;
    const int64_t offset = x_end > 0 ? -cut_out * p->array->x_faces.stride[X] : 0;
    return (view){{IN_X_FACES, p->index, offset}, .layout = p->array->x_faces};
}

static planned_copy copy_between(const planner *p, view to, view from, hs_box box, copy_kind kind) {
    const int *order = from.origin.kind == IN_RECEIVE_BUFFER ? from.layout.order : to.layout.order;
    planned_copy copy = {.to = to.origin,
                         .from = from.origin,
                         .shape = {.element_size = p->array->shape.element_size, .kind = kind},
                         .source = from.runs ? image_source(from.runs) : box};
    copy.to.offset += dot3(box.lo, to.layout.stride);
    copy.from.offset += dot3(box.lo, from.layout.stride);
    for (int i = 0; i < AXES; i++) {
        copy.shape.to_stride[i] = to.layout.stride[order[i]];
        copy.shape.from_stride[i] = from.layout.stride[order[i]];
        copy.shape.extent[i] = box_extent(box, order[i]);
    }
    return copy;
}

/* A copy engine cannot mirror or transpose, so walls and the x faces' own ghosts are a kernel's
 * work. So are their edges, whose rows of one cell would hold it up. */
static bool choose_engine(const planner *p, planned_copy *copy) {
    const int64_t *from_stride = copy->shape.from_stride;
    if (!p->space->by_memcpy3d || copy->shape.kind != COPY_PLAIN || from_stride[X] < 0 ||
        from_stride[Y] < 0 || from_stride[Z] < 0)
        return true;
    const bool touches_faces = copy->to.kind == IN_X_FACES || copy->from.kind == IN_X_FACES;
    copy->by_memcpy3d =
        copy_suits_3d(&copy->shape) && (!touches_faces || copy->shape.extent[X] > 1);
    return copy->by_memcpy3d || touches_faces ||
           fail(p->error, HS_ERROR_UNSUPPORTED,
                "memcpy3d cannot pack field %d: it needs rows without gaps, and planes that are a "
                "whole number of rows",
                p->index);
}

static bool append(copy_list *list, planned_copy copy, hs_error *error) {
    if (list->count == list->capacity) {
        const int capacity = 2 * list->capacity + DIRECTIONS;
        planned_copy *copies = realloc(list->copies, (size_t)capacity * sizeof *copies);
        if (!copies)
            return fail(error, HS_ERROR_MEMORY, "out of host memory for the plan");
        list->copies = copies;
        list->capacity = capacity;
    }
    list->copies[list->count++] = copy;
    return true;
}

/* An element that is negated goes number by number, unless the copy is to become a sum. */
static bool add_copy(const planner *p, view to, view from, hs_box box, copy_kind kind) {
    if (box_is_empty(box))
        return true;
    planned_copy copy = copy_between(p, to, from, box, kind);
    copy_list *list = from.needs_message ? &p->result->unpacking : &p->result->packing;
    if (copy_negates(kind) && !p->space->is_reversed)
        copy.shape.element_size = p->array->shape.number_size;
    bool ok = choose_engine(p, &copy);
    for (int64_t left = p->array->shape.element_size; ok && left > 0;
         left -= copy.shape.element_size) {
        ok = append(list, copy, p->error);
        copy.to.offset += copy.shape.element_size;
        copy.from.offset += copy.shape.element_size;
    }
    return ok;
}

/* Compact x faces have y and z ghosts of their own, which get the ends of the same rows. */
static bool fill_ghosts(const planner *p, int direction, view from, hs_box box, copy_kind kind) {
    const int x_end = direction_along(direction, X);
    const int64_t columns = p->chosen.is_compact && x_end == 0 ? 2 * p->space->x_face_depth : 0;
    const int64_t length = p->space->block.extent[X];
    return add_copy(p, own_view(p, x_end), from, box, kind) &&
           (columns == 0 ||
            (add_copy(p, own_view(p, -1), from, box_clip(box, X, 0, columns), kind) &&
             add_copy(p, own_view(p, 1), from, box_clip(box, X, length - columns, length), kind)));
}

/* Fills the ghosts that start at `corner`, and are one run along each axis. For reversing, images
 * of a message are taken from the ghosts that it fills: sums then stay out of the send buffers,
 * which may be another GPU's memory. */
static bool fill_image(const planner *p, int direction, const int64_t corner[AXES],
                       const image_run runs[AXES]) {
    hs_box box;
    for (int axis = 0; axis < AXES; axis++) {
        box.lo[axis] = corner[axis];
        box.hi[axis] = corner[axis] + runs[axis].length;
    }
    int x_end = direction_along(direction, X);
    if (runs[X].is_zero || runs[Y].is_zero || runs[Z].is_zero)
        return fill_ghosts(p, direction, own_view(p, x_end), box, COPY_ZEROS);
    if (!crosses_wall(p->space, direction, X))
        x_end = -x_end;
    const int source = source_of(p->space, direction);
    view from = source == CENTRE || (p->space->is_reversed && source != direction)
                    ? own_view(p, x_end)
                    : message_view(p, IN_RECEIVE_BUFFER, source, runs[Y].source);
    from.needs_message = source != CENTRE;
    from.runs = runs;
    bool is_negated = false;
    for (int axis = 0; axis < AXES; axis++) {
        int64_t *stride = &from.layout.stride[axis];
        from.origin.offset += (runs[axis].source - runs[axis].step * corner[axis]) * *stride;
        *stride *= runs[axis].step;
        is_negated ^= runs[axis].is_negated;
    }
    return fill_ghosts(p, direction, from, box, is_negated ? p->array->shape.negation : COPY_PLAIN);
}

static image_run run_along(const planner *p, int direction, int axis, int64_t first, int64_t end) {
    if (direction_along(direction, axis) == direction_along(source_of(p->space, direction), axis))
        return (image_run){.length = end - first, .source = first, .step = 1};
    return image_run_at(p->array, &p->space->block, axis, first, end);
}

static bool fill_part(const planner *p, int direction, hs_box part) {
    image_run runs[AXES];
    int64_t at[AXES];
    for (at[Z] = part.lo[Z]; at[Z] < part.hi[Z]; at[Z] += runs[Z].length) {
        runs[Z] = run_along(p, direction, Z, at[Z], part.hi[Z]);
        for (at[Y] = part.lo[Y]; at[Y] < part.hi[Y]; at[Y] += runs[Y].length) {
            runs[Y] = run_along(p, direction, Y, at[Y], part.hi[Y]);
            for (at[X] = part.lo[X]; at[X] < part.hi[X]; at[X] += runs[X].length) {
                runs[X] = run_along(p, direction, X, at[X], part.hi[X]);
                if (!fill_image(p, direction, at, runs))
                    return false;
            }
        }
    }
    return true;
}

static bool plan_ghosts(const planner *p, int direction) {
    for (int axis = 0; axis < AXES; axis++)
        if (crosses_wall(p->space, direction, axis) &&
            !wall_mirrors(p->array->shape.wall[axis][direction_side(direction, axis)]))
            return true;
    hs_box parts[SIDES];
    const int count = message_parts(p, IN_RECEIVE_BUFFER, direction, parts);
    for (int i = 0; i < count; i++)
        if (!fill_part(p, direction, parts[i]))
            return false;
    return true;
}

static bool plan_packing(const planner *p, int direction) {
    hs_box parts[SIDES];
    const int count = message_parts(p, IN_SEND_BUFFER, direction, parts);
    for (int i = 0; i < count; i++)
        if (!add_copy(p, message_view(p, IN_SEND_BUFFER, direction, parts[i].lo[Y]),
                      own_view(p, direction_along(direction, X)), parts[i], COPY_PLAIN))
            return false;
    return true;
}

static bool count_bytes(const planner *p, place_kind kind, int direction) {
    hs_box parts[SIDES];
    const int count = message_parts(p, kind, direction, parts);
    int64_t *bytes = bytes_so_far(p, kind, direction);
    for (int i = 0; i < count; i++)
        *bytes = bytes_with(p, *bytes, parts[i]);
    return *bytes <= INT_MAX ||
           fail(p->error, HS_ERROR_ARGUMENT, "the ghosts of one face reach 2 GiB: use more ranks");
}

/* Field by field, so that one launch of the copy kernel has both x faces, and can pair them. */
static bool plan_field(const planner *p) {
    bool ok = true;
    for (int direction = 0; ok && direction < DIRECTIONS; direction++)
        ok = !has_message(p->space, direction) || plan_packing(p, direction);
    for (int direction = 0; ok && direction < DIRECTIONS; direction++)
        ok = !is_exchanged(p->space, direction) || plan_ghosts(p, direction);
    for (int direction = 0; ok && direction < DIRECTIONS; direction++)
        ok = !is_exchanged(p->space, direction) || (count_bytes(p, IN_SEND_BUFFER, direction) &&
                                                    count_bytes(p, IN_RECEIVE_BUFFER, direction));
    return ok;
}

/* Ghosts that need no message were counted too, since no copy may reach 2 GiB either. */
bool pattern_build(const geometry *space, selection chosen, pattern *result, hs_error *error) {
    for (int i = 0; i < space->field_count; i++)
        if ((!chosen.has_field || chosen.has_field[i]) &&
            !plan_field(&(planner){space, chosen, &space->fields[i], i, result, error}))
            return false;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (!has_message(space, direction))
            result->send_bytes[direction] = result->receive_bytes[direction] = 0;
    return true;
}

void pattern_free(pattern *unused) {
    free(unused->packing.copies);
    free(unused->unpacking.copies);
    free(unused->before_packing.sums);
    free(unused->before_unpacking.sums);
}

void pattern_of_x_faces(const geometry *space, int index, planned_copy copies[SIDES]) {
    const planner p = {space, {.is_compact = true}, &space->fields[index], index, NULL, NULL};
    const int64_t columns = 2 * (int64_t)space->x_face_depth, length = space->block.extent[X];
    hs_box all;
    for (int axis = 0; axis < AXES; axis++) {
        all.lo[axis] = -p.array->shape.halo[axis][LOW];
        all.hi[axis] = space->block.extent[axis] + p.array->shape.halo[axis][HIGH];
    }
    copies[LOW] = copy_between(&p, own_view(&p, -1), own_view(&p, 0),
                               box_clip(all, X, all.lo[X], columns), COPY_PLAIN);
    copies[HIGH] = copy_between(&p, own_view(&p, 1), own_view(&p, 0),
                                box_clip(all, X, length - columns, all.hi[X]), COPY_PLAIN);
}
