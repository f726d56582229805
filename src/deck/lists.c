#include "deck/lists.h"

#include "deck/map.h"

#include <float.h>
#include <inttypes.h>

/* An item as it was written. A map, or a list within a list, is more than its `value`. */
typedef struct {
    const yaml_node_t *node; /* NULL for plain text */
    written_value value;
    bool is_simple;
} written_item;

static phrase item_name(const list_reading *in, int64_t index) {
    return phrase_of("item %" PRId64 " of %s", index + 1, in->key->name);
}

static written_item item_of(list_reading *in, const yaml_node_t *node) {
    written_item item = {.node = node};
    item.is_simple = value_of_node(in->document, node, &item.value);
    in->where = origin_at(in->where, node->start_mark);
    return item;
}

static bool refuse_item(const list_reading *in, const char *name, const written_item *item,
                        const char *hint, const char *takes) {
    return refuse(in->error, in->where, "%s cannot be %s%s; it takes %s", name,
                  item->is_simple ? value_text(&item->value).text : "a map or a nested list",
                  hint ? phrase_of(" (%s)", hint).text : "", takes);
}

static bool read_simple(const list_reading *in, const deck_key *key, const char *name,
                        const written_item *item, void *place) {
    reading own = {key, item->value, .hint = item->node ? node_runs_on(item->node) : NULL};
    return (item->is_simple && !own.hint && value_read(&own, place)) ||
           refuse_item(in, name, item, own.hint, key_allowed(key, NULL).text);
}

static const deck_key one_name = {.size = DECK_NAME_SIZE, .type = &name_type};

static bool read_name(list_reading *in, const written_item *item, int64_t index) {
    name_list *list = &in->settings->output.fields;
    if (!read_simple(in, &one_name, item_name(in, index).text, item, list->names[index]))
        return false;
    for (int64_t i = 0; i < index; i++)
        if (strcmp(list->names[i], list->names[index]) == 0)
            return refuse(in->error, in->where, "%s has %s twice", in->key->name, list->names[i]);
    return true;
}

static json_t *write_name(const deck *settings, int64_t index) {
    return value_write(&one_name, settings->output.fields.names[index]);
}

static const deck_key one_point = {.size = sizeof(double[AXES]), .type = &position_type};

static bool read_point(list_reading *in, const written_item *item, int64_t index) {
    return read_simple(in, &one_point, item_name(in, index).text, item,
                       in->settings->probes.points.at[index]);
}

static json_t *write_point(const deck *settings, int64_t index) {
    return value_write(&one_point, settings->probes.points.at[index]);
}

void deck_probe_position(const deck *settings, int64_t index, double at[AXES]) {
    const point_line *line = &settings->probes.line;
    const int64_t along = index - settings->probes.points.count, last = line->count - 1;
    for (int axis = 0; axis < AXES; axis++)
        at[axis] = along < 0       ? settings->probes.points.at[index][axis]
                   : along == last ? line->to[axis]
                                   : line->from[axis] + (line->to[axis] - line->from[axis]) *
                                                            (double)along / (double)last;
}

/* A signal's paths are too long to keep room for in every source, so they lie among the entries. */
typedef struct {
    point_source own;
    field_source signal;
} whole_source;

enum { AT, FREQUENCY, AMPLITUDE, DELAY, SIGNAL, FIELD, SOURCE_PARTS };

#define PART(name, member)                                                                         \
    name, offsetof(whole_source, member), sizeof(((whole_source *)NULL)->member)

static const deck_key source_parts[SOURCE_PARTS] = {
    {PART("at", own.at), .type = &position_type},
    {PART("frequency", own.frequency), &number_type, .least = DBL_MIN, .most = 1e30},
    {PART("amplitude", own.amplitude), &number_type, .least = -DBL_MAX, .most = DBL_MAX},
    {PART("delay", own.delay), &number_type, .least = 0, .most = DBL_MAX},
    {PART("signal", signal), .type = &dataset_type},
    {PART("field", own.field), .type = &name_type},
};

static phrase signal_name(int64_t index) {
    return phrase_of("%" PRId64, index);
}

field_source deck_signal(const deck *settings, int index) {
    const char *text = deck_entry_text(settings, MAP_SIGNALS, signal_name(index).text);
    field_source signal = {0};
    if (text)
        value_read(&(reading){&source_parts[SIGNAL], .value = value_of_text(span_of(text))},
                   &signal);
    return signal;
}

static phrase map_of(const deck_key parts[], int count) {
    phrase text = {"a map of "};
    for (int i = 0; i < count; i++)
        phrase_add(&text, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", parts[i].name);
    return text;
}

/* Reads a map into the place that `parts` describe. A blank part is not `given`. */
static bool read_parts(list_reading *in, const yaml_node_t *map, const char *owner,
                       const deck_key parts[], int count, bool given[], void *place) {
    unsigned seen = 0;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const written_item key = item_of(in, yaml_document_get_node(in->document, pair->key));
        int part = key.is_simple && !key.value.is_list ? 0 : count;
        while (part < count && !span_is(key.value.items[0], parts[part].name))
            part++;
        if (part == count)
            return refuse(in->error, in->where, "unknown key %s in %s; %s",
                          value_text(&key.value).text, owner,
                          span_has(key.value.items[0], ":")
                              ? "put a space after each colon"
                              : phrase_of("it takes %s", map_of(parts, count).text).text);
        const phrase name = phrase_of("'%s' in %s", parts[part].name, owner);
        if (seen & 1U << part)
            return refuse(in->error, in->where, "%s is repeated", name.text);
        seen |= 1U << part;
        const written_item item = item_of(in, yaml_document_get_node(in->document, pair->value));
        given[part] = !item.is_simple || !value_is_blank(&item.value);
        if (given[part] &&
            !read_simple(in, &parts[part], name.text, &item, (char *)place + parts[part].offset))
            return false;
    }
    return true;
}

static const char *fault_of_source(const bool given[SOURCE_PARTS]) {
    if (!given[AT])
        return "needs 'at: [x, y, z]'";
    if (given[SIGNAL] && (given[FREQUENCY] || given[DELAY]))
        return "has a signal, which takes the place of the wavelet's frequency and delay";
    return given[SIGNAL] || given[FREQUENCY] ? NULL : "needs a frequency or a signal";
}

static bool read_source(list_reading *in, const written_item *item, int64_t index) {
    const phrase name = item_name(in, index);
    const origin start = in->where;
    whole_source source = {.own.amplitude = 1};
    bool given[SOURCE_PARTS] = {0};
    if (!item->node || item->node->type != YAML_MAPPING_NODE)
        return refuse_item(in, name.text, item, NULL, map_of(source_parts, SOURCE_PARTS).text);
    if (!read_parts(in, item->node, name.text, source_parts, SOURCE_PARTS, given, &source))
        return false;
    if (fault_of_source(given))
        return refuse(in->error, start, "%s %s", name.text, fault_of_source(given));
    if (given[FREQUENCY] && !given[DELAY])
        source.own.delay = 1.5 / source.own.frequency;
    in->settings->sources.items[index] = source.own;
    const char *hint = NULL;
    return !given[SIGNAL] ||
           map_put(in->settings, MAP_SIGNALS, signal_name(index).text,
                   value_write(&source_parts[SIGNAL], &source.signal), &hint) ||
           refuse(in->error, start, "cannot keep the signal of %s: %s", name.text, hint);
}

static json_t *write_source(const deck *settings, int64_t index) {
    const whole_source source = {settings->sources.items[index], deck_signal(settings, (int)index)};
    const bool has_signal = source.signal.kind == SOURCE_DATASET;
    const bool given[SOURCE_PARTS] = {true,        !has_signal, true,
                                      !has_signal, has_signal,  source.own.field[0] != '\0'};
    json_t *map = json_object();
    for (const deck_key *part = source_parts; map && part < source_parts + SOURCE_PARTS; part++)
        if (given[part - source_parts] &&
            json_object_set_new(map, part->name,
                                value_write(part, (const char *)&source + part->offset)) != 0) {
            json_decref(map);
            map = NULL;
        }
    return map;
}

static const struct {
    bool (*read)(list_reading *in, const written_item *item, int64_t index);
    json_t *(*write)(const deck *settings, int64_t index);
} item_types[] = {[NAME_ITEMS] = {read_name, write_name},
                  [POINT_ITEMS] = {read_point, write_point},
                  [SOURCE_ITEMS] = {read_source, write_source}};

static int64_t *count_in(const deck *settings, const deck_key *key) {
    return (int64_t *)((char *)settings + key->offset);
}

int64_t list_count(const deck *settings, const deck_key *key) {
    return *count_in(settings, key);
}

static void list_clear(deck *settings, const deck_key *key) {
    memset(count_in(settings, key), 0, key->size);
    if (key->type == &sources_type)
        map_clear(settings, MAP_SIGNALS);
}

static bool append(list_reading *in, const written_item *item) {
    int64_t *count = count_in(in->settings, in->key);
    if (*count == (int64_t)in->key->most)
        return refuse(in->error, in->where, "%s takes up to %.0f items%s", in->key->name,
                      in->key->most,
                      in->key->type == &points_type ? "; probes.line takes more" : "");
    return item_types[in->key->type->items].read(in, item, (*count)++);
}

/* "vx,vz" and "vx, vz". */
static bool append_names(list_reading *in, span text) {
    for (;;) {
        const size_t end = span_find(text, ",");
        if (!append(in, &(written_item){NULL, value_of_text(span_before(text, end)), true}))
            return false;
        if (end == text.length)
            return true;
        text = span_from(text, end + 1);
    }
}

/* [1, 2, 3] is one position, and not three. */
static bool is_one_item(const list_reading *in, const written_item *whole) {
    double number = 0;
    return !whole->value.is_list ||
           (in->key->type == &points_type && whole->is_simple && whole->value.count > 0 &&
            number_read(whole->value.items[0], &number, &(const char *){NULL}));
}

bool list_read(list_reading *in, const yaml_node_t *node, const written_value *value) {
    const written_item whole = node ? item_of(in, node) : (written_item){NULL, *value, true};
    list_clear(in->settings, in->key);
    if (whole.is_simple && (value_is_blank(&whole.value) || value_is_off(&whole.value)))
        return true;
    if (in->key->type == &names_type && whole.is_simple && !whole.value.is_list)
        return append_names(in, whole.value.items[0]);
    if (!node || is_one_item(in, &whole))
        return append(in, &whole);
    for (const yaml_node_item_t *id = node->data.sequence.items.start;
         id < node->data.sequence.items.top; id++) {
        const written_item item = item_of(in, yaml_document_get_node(in->document, *id));
        if (!append(in, &item))
            return false;
    }
    return true;
}

json_t *list_write(const deck *settings, const deck_key *key) {
    json_t *list = json_array();
    for (int64_t i = 0; list && i < list_count(settings, key); i++)
        if (json_array_append_new(list, item_types[key->type->items].write(settings, i)) != 0) {
            json_decref(list);
            list = NULL;
        }
    return list;
}

bool deck_next_input(const deck *settings, input_file *file) {
    const char *own[] = {deck_model_is_file(settings) ? settings->model : "",
                         settings->checkpoint.restart.file, settings->initial.file,
                         settings->coefficient.file};
    for (file->path[0] = '\0'; !file->path[0]; file->next++) {
        const int entry = file->next - COUNT_OF(own);
        const int signal = entry - DECK_MAX_FIELDS - DECK_MAX_COEFFICIENTS;
        if (signal == settings->sources.count)
            return false;
        const deck_map map = entry < DECK_MAX_FIELDS ? MAP_FIELDS : MAP_COEFFICIENTS;
        const char *name =
            entry < 0 ? NULL : deck_entry_name(settings, map, entry % DECK_MAX_FIELDS);
        const field_source source = signal >= 0 ? deck_signal(settings, signal)
                                                : deck_source(settings, map, name ? name : "");
        (void)snprintf(file->path, sizeof file->path, "%s",
                       entry < 0 ? own[file->next] : source.file);
    }
    return true;
}
