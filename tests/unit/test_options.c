/* Settings as people type them, and the compilers' encoded places. */
#include "dialect/names.h"
#include "fixture.h"

static const Options *readWith(const char *variable, const char *value)
{
    setenv(variable, value, true);
    readOptions();
    unsetenv(variable);
    return &options;
}

static void numbersAreReadAsTyped(void **state)
{
    (void)state;
    assert_int_equal(readWith("LIBOMPTARGET_INFO", " 0X2a\r\n")->info, 42);
    assert_int_equal(readWith("LIBOMPTARGET_INFO", "016")->info, 16);
    assert_int_equal(readWith("LIBOMPTARGET_INFO", "-1")->info, UINT32_MAX);
    assert_int_equal(readWith("LIBOMPTARGET_INFO", "ALL")->info, UINT32_MAX);
    assert_int_equal(readWith("FERRY_POOL_LIMIT", "16 MiB")->poolLimit, 16 * MIB);
    assert_int_equal(readWith("FERRY_POOL_LIMIT", "2g")->poolLimit, 2048 * MIB);
    assert_int_equal(readWith("FERRY_POOL_LIMIT", "Auto")->poolLimit, OPTION_AUTO);
}

static void wordsAreReadAsTyped(void **state)
{
    (void)state;
    assert_int_equal(readWith("OMP_TARGET_OFFLOAD", " Mandatory ")->offload, OFFLOAD_MANDATORY);
    assert_int_equal(readWith("FERRY_PLUGINS", "HOST, cuda,")->plugins, 1U << PLUGIN_HOST | 1U << PLUGIN_CUDA);
    assert_int_equal(readWith("LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS", "TRUE")->lockMapped, LOCK_ON);
}

static void unreadableValuesKeepTheDefault(void **state)
{
    (void)state;
    assert_int_equal(readWith("LIBOMPTARGET_INFO", "banana")->info, 0);
    assert_int_equal(readWith("FERRY_HOST_DEVICES", "-3")->hostDevices, 4);
    assert_int_equal(readWith("FERRY_HOST_DEVICES", "")->hostDevices, 4);
    assert_int_equal(readWith("FERRY_POOL_LIMIT", "99999999999T")->poolLimit, OPTION_AUTO);
    assert_int_equal(readWith("FERRY_PLUGINS", "host,opencl")->plugins, (1U << PLUGIN_COUNT) - 1);
}

static void assertPlace(SourcePlace place, const char *name, const char *file, unsigned line)
{
    assert_int_equal(place.name.length, strlen(name));
    assert_memory_equal(place.name.begin, name, strlen(name));
    assert_int_equal(place.file.length, strlen(file));
    assert_memory_equal(place.file.begin, file, strlen(file));
    assert_int_equal(place.line, line);
}

static void placesAreParsed(void **state)
{
    (void)state;
    assertPlace(parseConstructPlace(";a;b.c;main;12;3;;"), "main", "a;b.c", 12);
    assertPlace(parseItemPlace(";s.f;a;b.c;7;1;;"), "s.f", "a;b.c", 7);
    assertPlace(parseItemPlace(";solve.F90;grid%u;9;2;;"), "grid%u", "solve.F90", 9);
    assertPlace(parseItemPlace("counter"), "counter", "unknown", 0);
    assertPlace(parseItemPlace(";;;"), "unknown", "unknown", 0);
    assertPlace(parseItemPlace(NULL), "unknown", "unknown", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbersAreReadAsTyped), cmocka_unit_test(wordsAreReadAsTyped),
                                       cmocka_unit_test(unreadableValuesKeepTheDefault),
                                       cmocka_unit_test(placesAreParsed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
