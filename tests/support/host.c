/* A bare host. Its arguments are pairs, done in order:
 *
 *   now|lazy|global LIBRARY   dlopen it (global is RTLD_NOW | RTLD_GLOBAL)
 *   dlsym SYMBOL              look it up in the library opened last
 *   call SYMBOL               call it as int(void), and print "value N"
 *
 * It ends by printing "loaded PATH" for each library in the process, in load order. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int print_loaded(struct dl_phdr_info *info, size_t size, void *seen) {
  if ((*(int *)seen)++ && strchr(info->dlpi_name, '.') && !strstr(info->dlpi_name, "linux-vdso"))
    printf("loaded %s\n", info->dlpi_name);
  return 0;
}

int main(int argc, char **argv) {
  void *library = NULL;
  for (int i = 1; i + 1 < argc; i += 2) {
    const char *step = argv[i], *name = argv[i + 1];
    void *result;
    if (!strcmp(step, "dlsym") || !strcmp(step, "call"))
      result = dlsym(library, name);
    else
      result = library = dlopen(name, !strcmp(step, "lazy")     ? RTLD_LAZY
                                      : !strcmp(step, "global") ? RTLD_NOW | RTLD_GLOBAL
                                                                : RTLD_NOW);
    if (!result) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    if (!strcmp(step, "call"))
      printf("value %d\n", ((int (*)(void))result)());
  }
  int seen = 0;
  dl_iterate_phdr(print_loaded, &seen);
  return 0;
}
