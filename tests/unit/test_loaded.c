/* The search of loaded objects and the symbol-table walker, tried on this program itself. */
#include "fixture.h"
#include "support/elf.h"
#include "support/loaded.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((used)) int knownVariable[3] = {7, 8, 9};
static const char knownConstant[] = "constant";

static FerryImage mapOwnFile(void)
{
    int file = open("/proc/self/exe", O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    FerryImage image = {mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0), size};
    close(file);
    unsigned machine;
    assert_int_equal(checkElf(image, &machine), FERRY_OK);
    return image;
}

static void addressesLeadToTheirObjects(void **state)
{
    (void)state;
    LoadedObject object;
    assert_true(findLoadedObject((uintptr_t)knownVariable, &object));
    assert_true(object.isProgram && object.isWritable);
    assert_true(containsRange(object.segment, (Range){(uintptr_t)knownVariable, (uintptr_t)(knownVariable + 3)}));
    assert_true(containsRange(object.extent, object.segment));
    assert_true(findLoadedObject((uintptr_t)knownConstant, &object));
    assert_true(object.isProgram && !object.isWritable);
    assert_true(findLoadedObject((uintptr_t)_cmocka_run_group_tests, &object));
    assert_false(object.isProgram);
    assert_non_null(strstr(object.path, "libcmocka"));
    assert_false(findLoadedObject((uintptr_t)&object, &object));
    assert_null(object.path);
    assert_false(findLoadedObject(0, &object));
}

static void noteKnownSymbol(void *address, const ElfSymbol *symbol)
{
    if (strcmp(symbol->name, "knownVariable") == 0 && symbol->type == STT_OBJECT)
        *(uint64_t *)address = symbol->address;
}

static void noteKnownValue(void *bytes, const ElfObject *object)
{
    if (strcmp(object->name, "knownVariable") == 0)
        *(const void **)bytes = object->bytes;
}

static void symbolsGiveAddressesAndValues(void **state)
{
    (void)state;
    LoadedObject object;
    findLoadedObject((uintptr_t)knownVariable, &object);
    uint64_t address = 0;
    forEachSymbolInFile("/nonexistent", noteKnownSymbol, &address);
    forEachSymbolInFile("/dev/null", noteKnownSymbol, &address);
    assert_int_equal(address, 0);
    forEachSymbolInFile(object.path, noteKnownSymbol, &address);
    assert_int_equal(object.bias + address, (uintptr_t)knownVariable);
    const void *bytes = NULL;
    forEachElfObject(mapOwnFile(), noteKnownValue, (void *)&bytes);
    assert_non_null(bytes);
    assert_memory_equal(bytes, knownVariable, sizeof knownVariable);
}

static void sectionsAreFoundByName(void **state)
{
    (void)state;
    FerryImage image = mapOwnFile();
    size_t size;
    const char *constants = findElfSection(image, ".rodata", &size);
    assert_non_null(memmem(constants, size, knownConstant, sizeof knownConstant));
    assert_null(findElfSection(image, ".bss", &size));
    assert_int_equal(size, 0);
    assert_null(findElfSection(image, ".absent", &size));
}

static void expectNameInImage(void *context, const ElfSymbol *symbol)
{
    const FerryImage *image = context;
    assert_true(liesInImage(*image, (uintptr_t)symbol->name - (uintptr_t)image->bytes, 1));
}

/* libelf copies a misaligned section of records, and frees the copy while callers still hold the names. */
static void namesInADamagedImageOutliveTheWalk(void **state)
{
    (void)state;
    FerryImage image = mapOwnFile();
    const Elf64_Ehdr *header = image.bytes;
    Elf64_Shdr *sections = (Elf64_Shdr *)((char *)image.bytes + header->e_shoff);
    for (size_t at = 0; at < header->e_shnum; at++) {
        if (sections[at].sh_type != SHT_SYMTAB)
            continue;
        Elf64_Shdr *names = &sections[sections[at].sh_link];
        names->sh_type = SHT_INIT_ARRAY;
        names->sh_offset |= 1;
        names->sh_size = (names->sh_size - 1) / sizeof(Elf64_Addr) * sizeof(Elf64_Addr);
    }
    unsigned machine;
    assert_int_equal(checkElf(image, &machine), FERRY_OK);
    forEachElfSymbol(image, expectNameInImage, &image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addressesLeadToTheirObjects), cmocka_unit_test(symbolsGiveAddressesAndValues),
        cmocka_unit_test(sectionsAreFoundByName), cmocka_unit_test(namesInADamagedImageOutliveTheWalk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
