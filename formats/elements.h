/* The chemical elements, and the many ways in which files name them. */
#pragma once

#include <stdbool.h>

enum { HEAVIEST_ELEMENT = 118 };

struct species {
    int element; /* the atomic number */
    int charge;
};

const char *element_symbol(int element);

/* Reads `Au`, `AU`, `Au1` and `79` as gold, and `Fe3+`, `Fe+3` and `Na+` as ions. */
bool species_from_label(const char *label, struct species *species);

/* What a label may look like, as a sentence for messages. */
extern const char species_label_help[];
