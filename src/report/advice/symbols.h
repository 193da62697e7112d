/* What the debugging information of the program and its libraries says about a name, wherever it is defined. */
#ifndef FERRY_REPORT_SYMBOLS_H
#define FERRY_REPORT_SYMBOLS_H

#include "report/advice/keep.h"
#include "report/advice/types.h"

/* Adds an ELF file to those that the other functions search. It is read when one of them is next called. */
void searchModuleToo(const char *modulePath);

/* The source files, other than the system's, that define or declare a function of that name. */
const Texts *filesWithFunction(const char *name);

/* Whether the code of a function of that name was linked in, with or without debugging information. */
bool isLinkedIn(const char *function);

typedef VECTOR(Dwarf_Die) Variables;

/* The local variable or parameter that is declared there, in each instance of its function; or null. */
const Variables *findLocals(const char *name, const char *file, unsigned line);
/* All the global variables and members with that name, or null. */
const Variables *findShared(const char *name);
/* The definition of a struct or class, from whichever compilation unit has one. */
bool findStructNamed(const char *name, Dwarf_Die *definition);
/* Of a member or base class. */
bool isPublicPart(Dwarf_Die *part, Dwarf_Die *type);

/* Of the local variable or parameter that is declared there. One that is not found may lead anywhere. */
TypeFacts typeOfLocal(const char *name, const char *file, unsigned line);
/* Of all the global variables and members with that name. */
TypeFacts typeOfShared(const char *name);

typedef struct {
    unsigned release; /* such as 12; zero if it is not known, or is another compiler */
    bool lacksOpenMp; /* its flags are known, and -fopenmp is not among them */
    bool lacksOpenAcc;
} GccBuild;

/* Of the main file of a compilation unit. */
GccBuild findGccBuild(const char *file);

/* The main file of each Fortran compilation unit. */
const Texts *fortranFiles(void);

/* Those of all the source files, other than the system's. */
const Texts *sourceDirectories(void);

typedef enum { NO_MEMBER, HIDDEN_MEMBER, PUBLIC_MEMBER } Membership;

/* Of a data member in a C++ class, whose name has no template arguments. */
Membership findMembership(const char *className, const char *member);

#endif
