#include "cli/compile/words.h"

#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_FOUND = 127 };

void addWords(Words *words, const char *const *list)
{
    for (; *list; list++)
        *PUSH(*words) = *list;
}

bool isListed(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list != NULL;
}

bool hasListedPrefix(const char *word, const char *const *list)
{
    while (*list && !afterPrefix(word, *list))
        list++;
    return *list != NULL;
}

void addAll(Words *words, const Words *more)
{
    FOR_EACH (word, *more)
        *PUSH(*words) = *word;
}

bool containsWord(const Words *words, const char *word)
{
    FOR_EACH (other, *words)
        if (strcmp(*other, word) == 0)
            return true;
    return false;
}

void removeWord(Words *words, const char *word)
{
    size_t kept = 0;
    FOR_EACH (other, *words)
        if (strcmp(*other, word) != 0)
            words->at[kept++] = *other;
    words->count = kept;
}

char *joinWords(const Words *words, const char *separator)
{
    char *text = copyText("");
    for (size_t at = 0; at < words->count; at++) {
        char *longer = formatText("%s%s%s", text, at ? separator : "", words->at[at]);
        free(text);
        text = longer;
    }
    return text;
}

const char *afterPrefix(const char *word, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(word, prefix, length) == 0 ? word + length : NULL;
}

static void printQuoted(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/@%";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, stdout);
        return;
    }
    putchar('\'');
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*word);
    }
    putchar('\'');
}

void printCommand(const Words *command)
{
    for (size_t at = 0; at < command->count; at++) {
        printQuoted(command->at[at]);
        putchar(at + 1 < command->count ? ' ' : '\n');
    }
}

static char *const *asArguments(Words *command)
{
    RESERVE(*command, command->count + 1);
    command->at[command->count] = NULL;
    return (char *const *)command->at;
}

void becomeCommand(Words *command)
{
    char *const *arguments = asArguments(command);
    execvp(arguments[0], arguments);
    err(EXIT_NOT_FOUND, "cannot run %s", arguments[0]);
}

static FILE *capture(Words *command, int descriptor, int *status)
{
    FILE *output = tmpfile();
    if (!output)
        err(EXIT_FAILURE, "cannot make a temporary file");
    posix_spawn_file_actions_t redirections;
    posix_spawn_file_actions_init(&redirections);
    posix_spawn_file_actions_adddup2(&redirections, fileno(output), descriptor);
    pid_t child;
    char *const *arguments = asArguments(command);
    errno = posix_spawnp(&child, arguments[0], &redirections, NULL, arguments, environ);
    if (errno != 0)
        err(EXIT_NOT_FOUND, "cannot run %s", arguments[0]);
    posix_spawn_file_actions_destroy(&redirections);
    if (waitpid(child, status, 0) < 0 || fseek(output, 0, SEEK_SET) != 0)
        err(EXIT_FAILURE, "cannot wait for %s", arguments[0]);
    return output;
}

Words readLines(Words *command, int descriptor, int *status)
{
    FILE *output = capture(command, descriptor, status);
    Words lines = {0};
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, output) >= 0;)
        ADD_TEXT(&lines, "%.*s", (int)strcspn(line, "\n"), line);
    free(line);
    fclose(output);
    return lines;
}

void exitIfFailed(const Words *command, int status)
{
    if (WIFSIGNALED(status))
        errx(EXIT_FAILURE, "%s ended with a signal: %s", command->at[0], strsignal(WTERMSIG(status)));
    if (status != 0)
        exit(WEXITSTATUS(status));
}

Words runOrExit(Words *command)
{
    int status;
    Words lines = readLines(command, STDOUT_FILENO, &status);
    exitIfFailed(command, status);
    return lines;
}

char *readFirstLine(Words *command)
{
    int status;
    Words lines = readLines(command, STDOUT_FILENO, &status);
    char *first = status == 0 && lines.count ? copyText(lines.at[0]) : NULL;
    free(lines.at);
    return first;
}

char *findProgram(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? copyText(name) : NULL;
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        char *path = formatText("%.*s%s%s", length, rest, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        rest += length;
    }
    return NULL;
}
