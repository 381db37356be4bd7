#include <stddef.h>
#include <stdint.h>

// libFuzzer's entry for a program that has its own main.
int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *data, size_t size));

// One of libFuzzer's own mutations, in place. Returns the new size.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
