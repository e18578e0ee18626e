/* Where an atom is. It has a header of its own because GPU code needs it and nothing else of a structure. */
#pragma once

struct position {
    double at[3]; /* Å */
};
