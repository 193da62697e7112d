/* check-device.so. GCC's kernels are functions of the program, so its device process is that program, started again
 * with this library preloaded. This takes over before the program's own constructors and main. */
#include "check/device/device.h"

__attribute__((constructor)) static void takeOver(int argc, char **argv)
{
    serveProgram(argc, argv);
}
