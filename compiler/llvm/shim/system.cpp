// What LLVM gets in place of the system's functions that would leave the job or need another library.

#include "job.h"

#include <cstdlib>
#include <cstring>

using namespace wavecheck;

extern "C" {

// glibc's own would allocate outside the worker's heap.
char *__wrap_strdup(const char *Text) {
  size_t Size = strlen(Text) + 1;
  void *Copy = malloc(Size);
  return static_cast<char *>(Copy ? memcpy(Copy, Text, Size) : nullptr);
}

void __wrap_exit(int Code) { endJob(Code); }

// Static objects are never destroyed: the worker overwrites them.
int __wrap___cxa_atexit(void (*)(void *), void *, void *) { return 0; }

#define NOT_EMBEDDED(Function, What)                                                                                   \
  void __wrap_##Function() { notEmbedded(What); }

NOT_EMBEDDED(fork, "options that start other programs")
NOT_EMBEDDED(posix_spawn, "options that start other programs")
NOT_EMBEDDED(dlopen, "plugins")
NOT_EMBEDDED(pthread_create, "passes that start threads")

NOT_EMBEDDED(compress2, "zlib")
NOT_EMBEDDED(compressBound, "zlib")
NOT_EMBEDDED(uncompress, "zlib")
NOT_EMBEDDED(crc32, "zlib")

NOT_EMBEDDED(ZSTD_createCCtx, "zstd")
NOT_EMBEDDED(ZSTD_freeCCtx, "zstd")
NOT_EMBEDDED(ZSTD_CCtx_setParameter, "zstd")
NOT_EMBEDDED(ZSTD_compress2, "zstd")
NOT_EMBEDDED(ZSTD_compressBound, "zstd")
NOT_EMBEDDED(ZSTD_decompress, "zstd")
NOT_EMBEDDED(ZSTD_isError, "zstd")
NOT_EMBEDDED(ZSTD_getErrorName, "zstd")
}
