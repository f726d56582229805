/* The keys that hold a list: of names, of positions, or of maps. Each starts with its count. */
#ifndef DECK_LISTS_H
#define DECK_LISTS_H

#include "deck/document.h"
#include "deck/types.h"

typedef struct {
    deck *settings;
    const deck_key *key;
    yaml_document_t *document;
    origin where;
    hs_error *error;
} list_reading;

/* Replaces the list. `node` is NULL where an override gave plain text, which `value` then holds. */
bool list_read(list_reading *in, const yaml_node_t *node, const written_value *value);

int64_t list_count(const deck *settings, const deck_key *key);

/* NULL on failure. */
json_t *list_write(const deck *settings, const deck_key *key);

#endif
