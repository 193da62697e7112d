/* For syscalls.c: each function, and the position of its last argument that can be an address. */
/* clang-format off */

/* Paths */
OPENS(open, 1) OPENS(open64, 1) OPENS(__open_2, 1) OPENS(__open64_2, 1) OPENS(openat, 2) OPENS(openat64, 2)
OPENS(__openat_2, 2) OPENS(__openat64_2, 2) OPENS(creat, 1) OPENS(creat64, 1) OPENS(fopen, 1) OPENS(fopen64, 1)
OPENS(freopen, 1) OPENS(freopen64, 1) OPENS(opendir, 1) OPENS(scandir, 1) OPENS(scandir64, 1) OPENS(access, 1)
OPENS(eaccess, 1) OPENS(euidaccess, 1) OPENS(faccessat, 2) OPENS(chdir, 1) OPENS(chroot, 1) OPENS(mkdir, 1)
OPENS(mkdirat, 2) OPENS(rmdir, 1) OPENS(unlink, 1) OPENS(unlinkat, 2) OPENS(remove, 1) OPENS(rename, 2)
OPENS(renameat, 4) OPENS(renameat2, 4) OPENS(link, 2) OPENS(linkat, 4) OPENS(symlink, 2) OPENS(symlinkat, 3)
OPENS(chmod, 1) OPENS(fchmodat, 2) OPENS(chown, 1) OPENS(lchown, 1) OPENS(fchownat, 2) OPENS(truncate, 1)
OPENS(truncate64, 1) OPENS(mkfifo, 1) OPENS(mkfifoat, 2) OPENS(mknod, 1) OPENS(mknodat, 2) OPENS(utime, 2)
OPENS(utimes, 2) OPENS(utimensat, 3) OPENS(futimens, 2) OPENS(pathconf, 1) OPENS(inotify_add_watch, 2)
OPENS(memfd_create, 1) OPENS(getcwd, 1) OPENS(__getcwd_chk, 1) OPENS(readlink, 2) OPENS(readlinkat, 3)
OPENS(__readlink_chk, 2) OPENS(__readlinkat_chk, 3) OPENS(realpath, 2) OPENS(__realpath_chk, 2) OPENS(ttyname_r, 2)

/* Files */
OPENS(stat, 2) OPENS(stat64, 2) OPENS(lstat, 2) OPENS(lstat64, 2) OPENS(fstat, 2) OPENS(fstat64, 2) OPENS(fstatat, 3)
OPENS(fstatat64, 3) OPENS(statx, 5) OPENS(statfs, 2) OPENS(statfs64, 2) OPENS(fstatfs, 2) OPENS(fstatfs64, 2)
OPENS(statvfs, 1) OPENS(statvfs64, 1) OPENS(getxattr, 3) OPENS(lgetxattr, 3) OPENS(fgetxattr, 3) OPENS(setxattr, 3)
OPENS(lsetxattr, 3) OPENS(fsetxattr, 3) OPENS(listxattr, 2) OPENS(llistxattr, 2) OPENS(flistxattr, 2) OPENS(fcntl, 3)
OPENS(fcntl64, 3) OPENS(ioctl, 3) OPENS(pipe, 1) OPENS(pipe2, 1) OPENS(sendfile, 3) OPENS(sendfile64, 3)
OPENS(splice, 4) OPENS(copy_file_range, 4) OPENS(eventfd_read, 2) OPENS_LARGE(getdents64, 2) OPENS_LARGE(mincore, 3)

/* Sockets, messages and waiting */
OPENS(socketpair, 4) OPENS(bind, 2) OPENS(connect, 2) OPENS(accept, 3) OPENS(accept4, 3) OPENS(getsockname, 3)
OPENS(getpeername, 3) OPENS(getsockopt, 5) OPENS(setsockopt, 4) OPENS(poll, 1) OPENS(__poll_chk, 1) OPENS(select, 4)
OPENS(epoll_ctl, 4) OPENS(epoll_wait, 2) OPENS_LARGE(mq_send, 2) OPENS_LARGE(mq_receive, 4) OPENS_LARGE(mq_timedsend, 2)
OPENS_LARGE(mq_timedreceive, 4) OPENS_LARGE(msgsnd, 2) OPENS_LARGE(msgrcv, 2) OPENS(msgctl, 3) OPENS(semop, 2)
OPENS(shmctl, 3)

/* Processes */
OPENS(execv, 2) OPENS(execve, 3) OPENS(posix_spawn, 2) OPENS(system, 1) OPENS(popen, 1) OPENS(wait, 1) OPENS(waitpid, 2)
OPENS(waitid, 3) OPENS(wait3, 3) OPENS(wait4, 4) OPENS(prctl, 2) OPENS(getrusage, 2) OPENS(getrlimit, 2)
OPENS(getrlimit64, 2) OPENS(setrlimit, 2) OPENS(setrlimit64, 2) OPENS(prlimit, 4) OPENS(prlimit64, 4)
OPENS(getgroups, 2) OPENS(getresuid, 3) OPENS(getresgid, 3) OPENS(sched_getaffinity, 3) OPENS(sched_setaffinity, 3)
OPENS(sched_getparam, 2) OPENS(sched_setparam, 2) OPENS(sched_setscheduler, 3) OPENS(pthread_getaffinity_np, 3)
OPENS(pthread_setaffinity_np, 3) OPENS(pthread_getname_np, 2) OPENS(sigpending, 1) OPENS(sigwaitinfo, 2)
OPENS(sigtimedwait, 3) OPENS(signalfd, 2)

/* The machine and its clocks */
OPENS(uname, 1) OPENS(sysinfo, 1) OPENS(getentropy, 1) OPENS(times, 1) OPENS(clock_gettime, 2) OPENS(clock_getres, 2)
OPENS(nanosleep, 2) OPENS(clock_nanosleep, 4) OPENS(getitimer, 2) OPENS(setitimer, 3) OPENS(timer_gettime, 2)
OPENS(timer_settime, 4) OPENS(timerfd_gettime, 2) OPENS(timerfd_settime, 4)
