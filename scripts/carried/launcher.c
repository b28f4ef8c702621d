// Starts the carried tool that has this program's name, with the loader and the libraries that lie beside it.
// A tool cannot name that loader itself, as the path of a program's loader must be absolute.

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **given) {
  char directory[PATH_MAX] = "", loader[PATH_MAX + 16], tool[PATH_MAX + 16];
  if (readlink("/proc/self/exe", directory, sizeof directory - 1) > 0) {
    snprintf(tool, sizeof tool, "%s.bin", directory);
    *strrchr(directory, '/') = 0;
    snprintf(loader, sizeof loader, "%s/ld.so", directory);

    char *arguments[count + 6], *first[] = {loader, "--library-path", directory, "--argv0", given[0], tool};
    memcpy(arguments, first, sizeof first);
    memcpy(arguments + 6, given + 1, count * sizeof *given);
    execv(loader, arguments);
  }
  perror("error while loading shared libraries");
  return 127;
}
