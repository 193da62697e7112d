/* The life of the device process. */
#include "check/device/device.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void tellEnd(Message message, int number)
{
    fflush(NULL);
    CHANNEL->number = number;
    sendMessage(&CHANNEL->toProgram, message);
    _exit(EXIT_FAILURE);
}

static void onExit(int status, void *unused)
{
    (void)unused;
    tellEnd(TELL_EXITED, status);
}

static void onCrash(int number)
{
    tellEnd(TELL_CRASHED, number);
}

/* A kernel that never returns must not outlive the program. */
static void *awaitProgramsEnd(void *program)
{
    while (poll(&(struct pollfd){(int)(intptr_t)program, POLLIN, 0}, 1, -1) != 1)
        ;
    _exit(EXIT_SUCCESS);
}

static void takeSignals(void)
{
    static const int crashes[] = {SIGABRT, SIGFPE, SIGILL, SIGBUS, SIGPIPE, SIGXFSZ};
    /* A terminal or launcher sends these to the whole process group, and the program may choose to carry on. */
    static const int ignored[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    for (size_t at = 0; at < COUNT_OF(crashes); at++)
        sigaction(crashes[at], &(struct sigaction){.sa_handler = onCrash}, NULL);
    for (size_t at = 0; at < COUNT_OF(ignored); at++)
        signal(ignored[at], SIG_IGN);
    catchFaults();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

static void followProgram(int program)
{
    takeSignals();
    on_exit(onExit, NULL);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, awaitProgramsEnd, (void *)(intptr_t)program);
    if (errno)
        err(EXIT_FAILURE, "cannot start a thread");
}

/* The program may have closed these, and a kernel's printf must not write into the next file that is opened. */
static void fillStandardDescriptors(void)
{
    int descriptor = -1;
    do
        descriptor = open("/dev/null", O_RDWR);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

void serveProgram(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "only `ferry check` runs this");
    fillStandardDescriptors();
    int program = (int)syscall(SYS_pidfd_open, getppid(), 0);
    if (program < 0)
        err(EXIT_FAILURE, "cannot follow the program");
    /* The real work goes on in a grandchild, so that the program's wait() finds no child that it never started. */
    if (fork() > 0)
        _exit(EXIT_SUCCESS);
    int segment = (int)strtol(argv[2], NULL, 10);
    if (!mapViews((SharedFile){segment < 0 ? MEMORY_DESCRIPTOR : -1, segment}) || !startGuard())
        err(EXIT_FAILURE, "cannot set up device memory");
    Channel *channel = CHANNEL;
    pthread_mutex_lock(&channel->whileAlive);
    clock_getcpuclockid(getpid(), &channel->deviceClock);
    close(STARTUP_DESCRIPTOR);
    sched_setaffinity(0, sizeof channel->processors, &channel->processors);
    prepareStacks();
    startPlugin(argv[1]);
    followProgram(program);
    for (;;) {
        Message request = receiveMessage(&channel->toDevice);
        prepareGuard();
        channel->status = serveRequest(request, channel);
        /* Loading an image also loads the libraries of its program, and those of MPI install signal handlers. */
        if (request == ASK_LOAD_LIBRARY || request == ASK_LOAD_IMAGE || request == ASK_LOAD_HOST_CODE)
            takeSignals();
        fflush(NULL);
        sendMessage(&channel->toProgram, TELL_DONE);
    }
}
