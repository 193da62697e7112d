/* check-device, the device process of a program without GCC's code. */
#include "check/device/device.h"

int main(int argc, char **argv)
{
    serveProgram(argc, argv);
}
