/* OMPT's device callbacks, read off the event stream. */
#ifndef FERRY_READERS_OMPT_H
#define FERRY_READERS_OMPT_H

/* Asks libomp whether a tool is active, and if so starts telling it. Call it before a device starts.
 * Tools are given the host's device number, which `countDevices` supplies. */
void connectOmpt(int (*countDevices)(void));

#endif
