#include "check/view/debug.h"

#include "check/view/finding.h"
#include "tools/places.h"

json_t *packPlace(const char *file, unsigned line, const char *function)
{
    return json_pack("{s:o,s:i,s:o}", "file", packText(file), "line", (int)line, "function", packText(function));
}

void appendPlaces(json_t *places, const Frame *frame)
{
    Places found = findPlaces(frame->path, frame->address);
    for (const Place *place = found.at; place < found.at + found.count; place++)
        json_array_append_new(places, packPlace(place->file, place->line, place->function));
}
