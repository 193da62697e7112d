/* What C++ code and the headers of libstdc++ call. A kernel has no exceptions, so one that would be thrown stops it. */
#include "libc.h"
#include "state.h"

#include <stdarg.h>

INLINE void *requireBlock(void *block)
{
    if (!block)
        fail("std::bad_alloc: " HEAP_IS_FULL);
    return block;
}

/* For an alignment beyond malloc's, the address that it gave is kept just before the block. */
INLINE void *allocateAligned(size_t size, size_t alignment)
{
    char *allocation = requireBlock(size <= SIZE_MAX - alignment ? malloc(size + alignment) : NULL);
    void **block = (void **)(allocation + alignment - (uintptr_t)allocation % alignment);
    block[-1] = allocation;
    return (void *)block;
}

#define DEFINE_DELETE(name, allocation, ...)          \
    REPLACEABLE void name(void *block, ##__VA_ARGS__) \
    {                                                 \
        free(block ? allocation : NULL);              \
    }

/* operator new and operator delete. A further m in a name stands for a size. */
#define DEFINE_OPERATORS(make, drop)                                                    \
    REPLACEABLE void *make(size_t size)                                                 \
    {                                                                                   \
        return requireBlock(malloc(size ? size : 1));                                   \
    }                                                                                   \
    REPLACEABLE void *make##St11align_val_t(size_t size, size_t alignment)              \
    {                                                                                   \
        return allocateAligned(size, alignment);                                        \
    }                                                                                   \
    DEFINE_DELETE(drop, block)                                                          \
    DEFINE_DELETE(drop##m, block, size_t size UNUSED)                                   \
    DEFINE_DELETE(drop##St11align_val_t, ((void **)block)[-1], size_t alignment UNUSED) \
    DEFINE_DELETE(drop##mSt11align_val_t, ((void **)block)[-1], size_t size UNUSED, size_t alignment UNUSED)
DEFINE_OPERATORS(_Znwm, _ZdlPv) /* for one object */
DEFINE_OPERATORS(_Znam, _ZdaPv) /* for arrays */

typedef struct {
    char text[192];
    size_t length;
} Message;

INLINE void appendLetter(Message *message, char letter)
{
    if (message->length < sizeof message->text - 1)
        message->text[message->length++] = letter;
}

static void appendText(Message *message, const char *text)
{
    for (; *text; text++)
        appendLetter(message, *text);
}

static void appendNumber(Message *message, size_t number)
{
    size_t unit = 1;
    while (number / unit >= 10)
        unit *= 10;
    for (; unit > 0; unit /= 10)
        appendLetter(message, (char)('0' + number / unit % 10));
}

static OUT_OF_LINE _Noreturn void failWith(const char *exception, const char *what)
{
    Message message = {.length = 0};
    appendText(&message, exception);
    appendText(&message, what);
    fail(message.text);
}

/* std::__throw_out_of_range_fmt, from at(). Its formats have only %zu and %s. */
REPLACEABLE void _ZSt24__throw_out_of_range_fmtPKcz(const char *format, ...)
{
    Message message = {.length = 0};
    appendText(&message, "std::out_of_range: ");
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (format[0] == '%' && format[1] == 's') {
            appendText(&message, va_arg(arguments, const char *));
            format++;
        } else if (format[0] == '%' && format[1] == 'z' && format[2] == 'u') {
            appendNumber(&message, va_arg(arguments, size_t));
            format += 2;
        } else {
            appendLetter(&message, *format);
        }
    }
    va_end(arguments);
    fail(message.text);
}

/* std::__throw_NAME(const char *). A mangled name holds its own length. */
#define DEFINE_THROW(length, name)                                       \
    REPLACEABLE void _ZSt##length##__throw_##name##PKc(const char *what) \
    {                                                                    \
        failWith("std::" #name ": ", what);                              \
    }
DEFINE_THROW(19, logic_error)
DEFINE_THROW(20, domain_error)
DEFINE_THROW(24, invalid_argument)
DEFINE_THROW(20, length_error)
DEFINE_THROW(20, out_of_range)
DEFINE_THROW(21, runtime_error)
DEFINE_THROW(19, range_error)
DEFINE_THROW(22, overflow_error)
DEFINE_THROW(23, underflow_error)

#define DEFINE_FAILURE(name, message) \
    REPLACEABLE void name(void)       \
    {                                 \
        fail(message);                \
    }
DEFINE_FAILURE(_ZSt17__throw_bad_allocv, "std::bad_alloc")
DEFINE_FAILURE(_ZSt28__throw_bad_array_new_lengthv, "std::bad_array_new_length")
DEFINE_FAILURE(__cxa_throw_bad_array_new_length, "std::bad_array_new_length")
DEFINE_FAILURE(_ZSt16__throw_bad_castv, "std::bad_cast")
DEFINE_FAILURE(_ZSt25__throw_bad_function_callv, "std::bad_function_call: an empty std::function was called")
DEFINE_FAILURE(_ZSt9terminatev, "std::terminate was called")
DEFINE_FAILURE(__cxa_pure_virtual, "a pure virtual function was called")
DEFINE_FAILURE(__cxa_deleted_virtual, "a deleted virtual function was called")

/* std::__glibcxx_assert_fail, under _GLIBCXX_ASSERTIONS. */
REPLACEABLE void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line, const char *function UNUSED,
                                                       const char *condition)
{
    failAt(condition ? condition : "an assertion of libstdc++ failed", file, (unsigned)line);
}
