/* libomp's tasks and dependences, for the routines that take part in them. */
#ifndef FERRY_ROUTINES_TASKS_H
#define FERRY_ROUTINES_TASKS_H

#include "abi/exports.h"

typedef struct {
    intptr_t address;
    size_t length;
    uint8_t kinds;
} Dependence;

/* Returns when the earlier tasks that these name have finished. */
void awaitDependences(const Ident *ident, int32_t count, Dependence *dependences);

typedef void TaskFunction(const void *arguments);

/* Runs the function on a copy of its arguments, in a target task that follows the depend objects. */
void startTargetTask(TaskFunction *function, const void *arguments, size_t size, int objectCount, void *const *objects);

#endif
