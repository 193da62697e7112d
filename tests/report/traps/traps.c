/* Wasteful programs in which the obvious data region would be wrong. Each prints what it computes. */
#include <omp.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 1000, STEPS = 6 };

double field[LENGTH];
void showFieldWithoutDebugInfo(void);

static void bump(double *values)
{
#pragma omp target teams distribute parallel for map(tofrom : values[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++)
        values[i] += i + 1;
}

static void showField(void)
{
    printf("%g\n", field[7]);
}

static void (*onStep)(void) = showField;

static void globalCallback(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        onStep();
    }
}

static void callbackInTable(void)
{
    void (*hooks[])(void) = {showField};
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        hooks[0]();
    }
}

static void callbackInStruct(void)
{
    struct {
        void (*monitor)(void);
    } hooks = {showField};
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        hooks.monitor();
    }
}

static int byField(const void *left, const void *right)
{
    return field[*(const int *)left] > field[*(const int *)right] ? -1 : 1;
}

static void libraryCallsBack(void)
{
    field[0] = 3;
    for (int step = 0; step < STEPS; step++) {
        int order[] = {0, 1};
        bump(field);
        qsort(order, 2, sizeof *order, byField);
        printf("%d\n", order[0]);
    }
}

static void calleeWithoutDebugInfo(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        showFieldWithoutDebugInfo();
    }
}

static void rowPointers(void)
{
    double *flat = calloc(LENGTH, sizeof *flat);
    double **rows = malloc(10 * sizeof *rows);
    for (int row = 0; row < 10; row++)
        rows[row] = flat + 100 * row;
    for (int step = 0; step < STEPS; step++) {
        bump(flat);
        printf("%g\n", rows[2][3]);
    }
}

static void arrayOfPointers(void)
{
    double density[LENGTH] = {0};
    double *outputs[] = {density};
    for (int step = 0; step < STEPS; step++) {
        bump(density);
        printf("%g\n", outputs[0][3]);
    }
}

typedef struct {
    double *cells;
} View;

static void memberOfTheSameName(void)
{
    double *cells = calloc(LENGTH, sizeof *cells);
    View view = {cells};
    for (int step = 0; step < STEPS; step++) {
        bump(cells);
        printf("%g\n", view.cells[3]);
    }
}

static void pointerArithmetic(void)
{
    double *u = calloc(LENGTH, sizeof *u), *middle = u + 500;
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        printf("%g\n", *(middle + 1));
    }
}

static void memberGivenToLibrary(void)
{
    double *u = calloc(LENGTH, sizeof *u), copy;
    View view = {u};
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        memcpy(&copy, view.cells, sizeof copy);
        printf("%g\n", copy);
    }
}

static void asBytes(void)
{
    double *u = calloc(LENGTH, sizeof *u), copy;
    char *bytes = (char *)u;
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        memcpy(&copy, bytes, sizeof copy);
        printf("%g\n", copy);
    }
}

static void arrowIntoArray(void)
{
    double *u = calloc(LENGTH, sizeof *u);
    struct Point {
        double x, y;
    } *origin = (struct Point *)u;
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        printf("%g\n", origin->y);
    }
}

static void libraryKeepsPointer(void)
{
    double *u = calloc(LENGTH, sizeof *u), copy;
    FILE *stream = fmemopen(u, LENGTH * sizeof *u, "r");
    setvbuf(stream, NULL, _IONBF, 0);
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        fread(&copy, sizeof copy, 1, stream);
        printf("%g\n", copy);
    }
}

static void directiveSwitchedOff(void)
{
    for (int step = 0; step < STEPS; step++) {
        double sum = 0;
        bump(field);
#ifdef OFFLOAD_THE_SUM
#pragma omp target teams distribute parallel for reduction(+ : sum)
#endif
        for (int i = 0; i < LENGTH; i++)
            sum += field[i];
        printf("%g\n", sum);
    }
}

static void regionOnTheHost(void)
{
    int host = omp_get_initial_device();
    for (int step = 0; step < STEPS; step++) {
        double seen;
        bump(field);
#pragma omp target device(host) map(from : seen)
        seen = field[3];
        printf("%g\n", seen);
    }
}

#define CHECKED(call) \
    if ((call) < 0)   \
    return

static void macroReturns(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        CHECKED(printf("%d\n", step));
    }
    showField();
}

static void loopHint(void)
{
#pragma nounroll
    for (int step = 0; step < STEPS; step++)
        bump(field);
    showField();
}

static jmp_buf converged;

static void stopAtThird(int step)
{
    if (step == 3)
        longjmp(converged, 1);
}

static void calleeJumps(void)
{
    if (!setjmp(converged)) {
        for (int step = 0; step < STEPS; step++) {
            bump(field);
            stopAtThird(step);
        }
    }
    showField();
}

static void shiftedSections(void)
{
    double *u = calloc(LENGTH + 1, sizeof *u);
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : u[0 : LENGTH])
        u[5] += 1;
#pragma omp target map(tofrom : u[1 : LENGTH])
        u[LENGTH] += u[5];
    }
    printf("%g\n", u[LENGTH]);
}

#define HALF (step % 2 * 500)

static void boundInMacro(void)
{
    int step = 0;
    for (; step < STEPS; step++) {
#pragma omp target map(tofrom : field[HALF : 600])
        field[550] += 1;
    }
    printf("%g\n", field[550]);
}

static void threadsTakeTurns(void)
{
#pragma omp parallel num_threads(2)
    {
        for (int step = 0; step < STEPS; step++) {
#pragma omp single
            bump(field);
        }
#pragma omp single
        showField();
    }
}

static void fetch(double *values)
{
#pragma omp target update from(values[0 : LENGTH])
}

static void fetchesWhatItSent(void)
{
    double *u = calloc(LENGTH, sizeof *u);
    u[3] = 5;
    field[3] = 1;
#pragma omp target data map(to : u[0 : LENGTH]) map(to : field)
    {
#pragma omp target
        field[3]++;
        fetch(u);
        fetch(field);
        u[0] = 1;
#pragma omp target update to(u[0 : LENGTH])
#pragma omp target
        field[4] = u[3];
    }
    printf("%g %g\n", u[3], field[3]);
}

static void directiveChosenByIf(void)
{
    double *u = calloc(LENGTH, sizeof *u);
    for (int step = 0; step < STEPS; step++) {
#ifdef NEVER
#pragma omp target map(to : u[0 : LENGTH])
#else
#pragma omp target map(tofrom : u[0 : LENGTH])
#endif
        u[3] += 1;
    }
    printf("%g\n", u[3]);
}

static void jumpStaysInside(void)
{
    double *u = calloc(LENGTH, sizeof *u);
    for (int step = 0; step < STEPS; step++) {
        if (step == 2)
            goto next;
        bump(u);
    next:;
    }
    printf("%g\n", u[3]);
}

static void note(const char *format, ...)
{
    puts(format);
}

static void onlyLogs(void)
{
    struct Settings {
        int interval;
        const char *title;
    } settings = {2, "run"}, *chosen = &settings;
    double *u = calloc(LENGTH, sizeof *u), *history = calloc(STEPS, sizeof *history);
    FILE *log = stdout;
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        history[step] = step;
        note("step", step, chosen->interval);
        if (step % chosen->interval == 0)
            fprintf(log, "%s %g\n", chosen->title, *history);
    }
    printf("%g\n", u[3]);
}

typedef struct {
    double position, speed;
} Particle;

static void moveParticles(Particle *particles, const Particle *tracer)
{
    for (int step = 0; step < STEPS; step++) {
#pragma omp target map(tofrom : particles[0 : LENGTH])
        particles[3].position += 1;
        printf("%g\n", tracer->position);
    }
}

static void pointerToElement(void)
{
    Particle *particles = calloc(LENGTH, sizeof *particles);
    moveParticles(particles, &particles[3]);
}

static void moveForSteps(Particle *particles, const div_t *steps)
{
    for (int step = 0; step < steps->quot; step++) {
#pragma omp target map(tofrom : particles[0 : LENGTH / 2])
        particles[3].position += 1;
    }
    printf("%g\n", particles[3].position);
}

static void pointerToOtherStruct(void)
{
    moveForSteps(calloc(LENGTH, sizeof(Particle)), &(div_t){STEPS, 0});
}

static char *pool;

static void *allocateFromPool(size_t size)
{
    static size_t used;
    used += size;
    return pool + used - size;
}

static void fromPool(void)
{
    pool = calloc(LENGTH, 16);
    double *u = allocateFromPool(8 * LENGTH), c;
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        memcpy(&c, pool, 8);
        printf("%g\n", c);
    }
}

static void chainedAssignment(void)
{
    double *u, *v;
    u = v = calloc(LENGTH, sizeof(double));
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        printf("%g\n", v[3]);
    }
}

static void eitherPointer(void)
{
    double *u = calloc(LENGTH, sizeof(double));
    double *v = field[0] == 0 ? u : malloc(8);
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        printf("%g\n", v[0]);
    }
}

static void asksIfPresent(void)
{
    double *u = calloc(LENGTH, sizeof(double));
    for (int step = 0; step < STEPS; step++) {
        bump(u);
        printf("%d\n", omp_target_is_present(u, 0));
    }
}

static void boundInArray(void)
{
    double *u = calloc(LENGTH, sizeof(double));
    int n[1] = {0};
    for (int step = 0; step < STEPS; step++) {
        n[0] = LENGTH;
#pragma omp target map(u[0 : n[0]])
        u[3]++;
    }
    printf("%g\n", u[3]);
}

static void exitRunsHandler(void)
{
    atexit(showField);
    for (int step = 0;; step++) {
        bump(field);
        if (step == 5)
            exit(0);
    }
}

static void bumpBytes(void *data, int count)
{
    unsigned char *bytes = data;
#pragma omp target map(bytes[0 : count])
    bytes[0]++;
}

static void throughVoid(void)
{
    int counts[LENGTH] = {0};
    for (int step = 0; step < STEPS; step++)
        bumpBytes(counts, sizeof(int) * LENGTH);
    printf("%d\n", counts[0]);
}

static void bumpSome(double *values, int count)
{
#pragma omp target map(values[0 : count])
    values[3]++;
}

static void boundIsReal(void)
{
    for (int step = 0; step < STEPS; step++)
        bumpSome(field, 1e3);
    printf("%g\n", field[3]);
}

#define CELLS (rows * columns)
static void bumpCells(double *values, int rows, int columns)
{
#pragma omp target map(values[0 : CELLS])
    values[3]++;
}

static void macroOfLocals(void)
{
    for (int step = 0; step < STEPS; step++)
        bumpCells(field, 20, 50);
    printf("%g\n", field[3]);
}

#define MAP_U map(u [0:LENGTH])
static void clauseInMacro(void)
{
    double *u = field;
    for (int step = 0; step < STEPS; step++) {
#pragma omp target MAP_U
        u[3]++;
    }
    printf("%g\n", field[3]);
}

static void loopChosenByIf(void)
{
#ifdef QUICK
    for (int step = 0; step < 2; step++)
#else
    for (int step = 0; step < STEPS; step++)
#endif
        bump(field);
    printf("%g\n", field[3]);
}

static void twoFixesAtOneLine(void)
{
    double *u = calloc(LENGTH, sizeof *u);
    for (int step = 0; step < 10 * STEPS; step++) {
        bump(u);
        if (step < STEPS)
            bump(field);
    }
    for (int step = 0; step < STEPS; step++)
        bump(field);
    printf("%g\n", u[3] + field[3]);
}

static void loopByGoto(void)
{
    int step = 0;
again:
    step++;
    bump(field);
    bump(field);
    if (step < STEPS)
        goto again;
    printf("%g\n", field[3]);
}

#define EACH_STEP(step) for (int step = 0; step < STEPS; step++)
static void loopInMacro(void)
{
    EACH_STEP(step)
    {
        bump(field);
        bump(field);
    }
    printf("%g\n", field[3]);
}

__attribute__((noinline)) static void advectIfWanted(double *tracer, int isWanted)
{
    for (int step = 0; step < STEPS; step++)
        if (isWanted)
            bump(tracer);
}

static void optionalArray(void)
{
    advectIfWanted(field, 1);
    advectIfWanted(NULL, 0);
    printf("%g\n", field[3]);
}

static void afterTask(void)
{
#pragma omp task depend(out : field)
    field[3] = 100;
    for (int step = 0; step < STEPS; step++) {
#pragma omp target depend(inout : field)
        field[3]++;
    }
    printf("%g\n", field[3]);
}

static void updateFindsNothing(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
#pragma omp target update from(field)
    }
    printf("%g\n", field[3]);
}

static void swap(double **first, double **second)
{
    double *kept = *first;
    *first = *second;
    *second = kept;
    printf("%g\n", kept[3]);
}

static void swapAlsoReads(void)
{
    double *now = calloc(LENGTH, sizeof *now), *next = calloc(LENGTH, sizeof *next);
    for (int step = 0; step < STEPS; step++) {
        bump(now);
        bump(next);
        swap(&now, &next);
    }
}

static void productInCondition(void)
{
    double scale = 2;
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        for (int i = 0; scale * field[i] < 9; i++)
            puts("small");
    }
}

static void readInHostClause(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
#pragma omp parallel num_threads(2) if (field[0] > 2)
        puts("thread");
    }
}

static void boundIsHiddenLater(void)
{
    int count = LENGTH, original = count;
    {
        bumpSome(field, count);
        int count = 2;
        bumpSome(field, original);
        printf("%d\n", count);
    }
    printf("%g\n", field[3]);
}

static void scale(const double *in, double *out)
{
#pragma omp target map(to : in[0 : LENGTH]) map(from : out[0 : LENGTH])
    for (int i = 0; i < LENGTH; i++)
        out[i] = in[i] + i;
}

static void inPlace(void)
{
    for (int step = 0; step < STEPS; step++) {
        scale(field, field);
        field[3] += step;
    }
    printf("%g\n", field[3]);
}

static void inPlaceByAlias(void)
{
    double *same = field;
    field[3] = 5;
    scale(same, field);
    scale(same, field);
    printf("%g\n", field[3]);
}

static void inPlaceOnDevice(void)
{
    for (int step = 0; step < STEPS; step++)
        scale(field, field);
    printf("%g\n", field[3]);
}

static void scaleInterior(const double *in, double *out)
{
#pragma omp target map(to : in[0 : LENGTH]) map(from : out[1 : LENGTH - 2])
    for (int i = 1; i < LENGTH - 1; i++)
        out[i] = in[i] + i;
}

static void interiorInPlace(void)
{
    for (int step = 0; step < STEPS; step++)
        scaleInterior(field, field);
    printf("%g\n", field[3]);
}

static void interiorIsSwapped(void)
{
    double *now = calloc(LENGTH, sizeof *now), *next = calloc(LENGTH, sizeof *next);
    for (int step = 0; step < STEPS; step++) {
        scaleInterior(now, next);
        double *old = now;
        now = next;
        next = old;
    }
    printf("%g\n", now[3]);
}

static void aliasFindsNothing(void)
{
    double *half = field + LENGTH / 2;
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        half[0] = step;
#pragma omp target update from(half[0 : LENGTH / 2])
    }
    printf("%g\n", half[0]);
}

static void wrapAround(double *values)
{
#pragma omp target data use_device_ptr(values)
    values[0] = values[LENGTH - 1];
}

static void deviceAddressIfMapped(void)
{
    for (int step = 0; step < STEPS; step++) {
        bump(field);
        wrapAround(field);
    }
    printf("%g\n", field[0]);
}

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static void boundBranches(void)
{
    int rows = LENGTH, columns = rand() % 2;
    for (int step = 0; step < STEPS; step++)
        bumpSome(field, LARGER(rows, columns));
    printf("%g\n", field[3]);
}

static void unusedInsideToo(void)
{
#pragma omp target data map(to : field)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target data map(to : field)
        puts("no kernel");
    }
}

#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    name()

int main(int argc, char **argv)
{
    CASE(globalCallback);
    CASE(callbackInTable);
    CASE(callbackInStruct);
    CASE(libraryCallsBack);
    CASE(calleeWithoutDebugInfo);
    CASE(rowPointers);
    CASE(arrayOfPointers);
    CASE(memberOfTheSameName);
    CASE(pointerArithmetic);
    CASE(memberGivenToLibrary);
    CASE(asBytes);
    CASE(arrowIntoArray);
    CASE(libraryKeepsPointer);
    CASE(directiveSwitchedOff);
    CASE(regionOnTheHost);
    CASE(macroReturns);
    CASE(loopHint);
    CASE(calleeJumps);
    CASE(shiftedSections);
    CASE(boundInMacro);
    CASE(threadsTakeTurns);
    CASE(fetchesWhatItSent);
    CASE(directiveChosenByIf);
    CASE(jumpStaysInside);
    CASE(onlyLogs);
    CASE(pointerToElement);
    CASE(pointerToOtherStruct);
    CASE(fromPool);
    CASE(chainedAssignment);
    CASE(eitherPointer);
    CASE(asksIfPresent);
    CASE(boundInArray);
    CASE(exitRunsHandler);
    CASE(throughVoid);
    CASE(boundIsReal);
    CASE(macroOfLocals);
    CASE(clauseInMacro);
    CASE(loopChosenByIf);
    CASE(twoFixesAtOneLine);
    CASE(loopByGoto);
    CASE(loopInMacro);
    CASE(optionalArray);
    CASE(afterTask);
    CASE(updateFindsNothing);
    CASE(swapAlsoReads);
    CASE(productInCondition);
    CASE(readInHostClause);
    CASE(boundIsHiddenLater);
    CASE(inPlace);
    CASE(inPlaceByAlias);
    CASE(inPlaceOnDevice);
    CASE(interiorInPlace);
    CASE(interiorIsSwapped);
    CASE(aliasFindsNothing);
    CASE(deviceAddressIfMapped);
    CASE(boundBranches);
    CASE(unusedInsideToo);
    return 0;
}
