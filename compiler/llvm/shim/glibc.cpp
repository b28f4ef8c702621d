// Stands in for what glibc gained after 2.28, so that an LLVM that was built on a newer system links on an older one.

#include <unistd.h>

#include <cstdint>

// These differ from the older functions only in taking a prefix of `0b`. Newer headers would turn a plain call of the
// older function into one of the newer, so it is named by its symbol.
#define BEFORE_C23(Result, Function)                                                                                   \
  Result older_##Function(const char *, char **, int) asm(#Function);                                                  \
  Result __wrap___isoc23_##Function(const char *Text, char **End, int Base) {                                          \
    return older_##Function(Text, End, Base);                                                                          \
  }

extern "C" {

BEFORE_C23(long, strtol)
BEFORE_C23(long long, strtoll)
BEFORE_C23(unsigned long, strtoul)
BEFORE_C23(unsigned long long, strtoull)

// A worker has one thread.
char __wrap___libc_single_threaded = 1;

// The ten counts of `struct mallinfo2`. LLVM takes no memory from glibc's heap.
struct HeapCounts {
  size_t Counts[10];
};
HeapCounts __wrap_mallinfo2() { return {}; }

uint32_t __wrap_arc4random() {
  uint32_t Value = 0;
  return getentropy(&Value, sizeof Value) == 0 ? Value : getpid();
}
}
