/* A Fortran program's PRINT and WRITE statements have buffers of their own, which stdio does not know. */
#ifndef FERRY_SUPPORT_UNITS_H
#define FERRY_SUPPORT_UNITS_H

/* Writes those buffers and stdio's, and ends the process with status 1 and no exit handlers. Returns, having done
 * nothing, if the program does not have flang's runtime. */
void failKeepingFortranOutput(void);

#endif
