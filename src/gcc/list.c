#include "gcc/list.h"

#define TOFROM (MAP_TO | MAP_FROM)

/* clang-format off */
const Meaning meanings[256] = {
    [0x00] = {ROLE_DATA, 0},
    [0x01] = {ROLE_DATA, MAP_TO},
    [0x02] = {ROLE_DATA, MAP_FROM},
    [0x03] = {ROLE_DATA, TOFROM},
    [0x04] = {ROLE_POINTER, 0},
    [0x05] = {ROLE_DESCRIPTOR, 0},
    [0x06] = {ROLE_DATA, MAP_PRESENT},
    [0x07] = {ROLE_DATA, MAP_DELETE},
    [0x08] = {ROLE_DEVICE_POINTER, 0},
    [0x09] = {ROLE_DATA, 0}, /* device_resident */
    [0x0b] = {ROLE_DATA_IF_PRESENT, 0},
    [0x0c] = {ROLE_FIRSTPRIVATE, MAP_FIRSTPRIVATE | MAP_TO},
    [0x0d] = {ROLE_VALUE, 0},
    [0x0e] = {ROLE_USE_DEVICE, MAP_PRESENT},
    [0x0f] = {ROLE_EMPTY_SECTION, 0},
    [0x10] = {ROLE_USE_DEVICE, 0},
    [0x11] = {ROLE_DATA, MAP_ALWAYS | MAP_TO},
    [0x12] = {ROLE_DATA, MAP_ALWAYS | MAP_FROM},
    [0x13] = {ROLE_DATA, MAP_ALWAYS | TOFROM},
    [0x17] = {ROLE_DATA, 0}, /* release */
    [0x1c] = {ROLE_STRUCT, 0},
    [0x1d] = {ROLE_POINTER, 0},
    [0x1e] = {ROLE_POINTER, 0},
    [0x1f] = {ROLE_EMPTY_SECTION, MAP_DELETE},
    [0x50] = {ROLE_ATTACH, 0},
    [0x51] = {ROLE_DETACH, 0},
    [0x52] = {ROLE_ATTACH, 0},
    [0x5c] = {ROLE_STRUCT, 0},
    [0x60] = {ROLE_DATA, MAP_IMPLICIT},
    [0x61] = {ROLE_DATA, MAP_IMPLICIT | MAP_TO},
    [0x62] = {ROLE_DATA, MAP_IMPLICIT | MAP_FROM},
    [0x63] = {ROLE_DATA, MAP_IMPLICIT | TOFROM},
    [0x80] = {ROLE_DATA, 0},
    [0x81] = {ROLE_DATA, MAP_TO},
    [0x82] = {ROLE_DATA, MAP_FROM},
    [0x83] = {ROLE_DATA, TOFROM},
    [0x95] = {ROLE_DATA, MAP_PRESENT | MAP_ALWAYS | MAP_TO},
    [0x96] = {ROLE_DATA, MAP_PRESENT | MAP_ALWAYS | MAP_FROM},
    [0x97] = {ROLE_DATA, MAP_PRESENT | MAP_ALWAYS | TOFROM},
    [0xd1] = {ROLE_DETACH, MAP_DELETE},
};
/* clang-format on */
