/* Its image has the client's variable, as LLVM's device runtime gives every image, and makes no call. */
#include "check.h"

#define WARP 64
#include "client.h"

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    return 0;
}
