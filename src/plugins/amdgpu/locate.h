/* Which of a machine's HSA runtimes is opened. */
#ifndef FERRY_AMDGPU_LOCATE_H
#define FERRY_AMDGPU_LOCATE_H

/* A path, or the bare name where the choice is the dynamic loader's. */
const char *locateRuntime(void);

#endif
