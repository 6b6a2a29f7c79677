/* Opens its arguments with dlopen, and prints what the loader did, one fact a line:
 *
 *   loaded PATH                      in load order; the program is "-"
 *   needs PATH NAME PROVIDER         glibc only: musl keeps no public record of a dependency's name
 *   binds PATH SYMBOL PROVIDER       read from the slot that the relocation filled; "none" for an unmet weak one
 *
 * An argument that starts with + is opened RTLD_GLOBAL. Only symbols that start with w_ are shown. x86-64 only. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static struct dl_phdr_info files[64];
static int count;

static int collect(struct dl_phdr_info *info, size_t size, void *unused) {
  files[count] = *info;
  if (!count)
    files[0].dlpi_name = "-";
  count += !count || strchr(info->dlpi_name, '/');
  return 0;
}

static const char *owner(size_t address) {
  for (struct dl_phdr_info *file = files; file < files + count; file++)
    for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++)
      if (part->p_type == PT_LOAD && address - file->dlpi_addr - part->p_vaddr < part->p_memsz)
        return file->dlpi_name;
  return "none";
}

static const char *provider(int type, size_t *slot) {
  for (int i = 0; type == R_X86_64_DTPMOD64 && i < count; i++)
    if (*slot && files[i].dlpi_tls_modid == *slot)
      return files[i].dlpi_name;
  return type == R_X86_64_DTPMOD64 ? "none" : owner(*slot); /* a copied variable holds an address in its library */
}

static void describe(struct dl_phdr_info *file) {
  size_t base = file->dlpi_addr, tags[DT_NUM] = {0};
  Elf64_Dyn *dynamic = NULL;
  for (int i = 0; i < file->dlpi_phnum; i++)
    if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
      dynamic = (Elf64_Dyn *)(base + file->dlpi_phdr[i].p_vaddr);
  for (Elf64_Dyn *entry = dynamic; entry->d_tag; entry++)
    if (entry->d_tag < DT_NUM)
      tags[entry->d_tag] = entry->d_un.d_val;
#define ADDRESS(tag) (tags[tag] < base ? base + tags[tag] : tags[tag]) /* glibc adds the base in place */
  const char *strings = (const char *)ADDRESS(DT_STRTAB);
#ifdef __GLIBC__
  for (Elf64_Dyn *entry = dynamic; entry->d_tag; entry++)
    if (entry->d_tag == DT_NEEDED) {
      struct link_map *found = dlopen(strings + entry->d_un.d_val, RTLD_NOW | RTLD_NOLOAD);
      printf("needs %s %s %s\n", file->dlpi_name, strings + entry->d_un.d_val, found ? found->l_name : "none");
    }
#endif
  const int tables[2][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
  for (int t = 0; t < 2; t++)
    for (size_t i = 0; i < tags[tables[t][1]] / sizeof(Elf64_Rela); i++) {
      Elf64_Rela *use = (Elf64_Rela *)ADDRESS(tables[t][0]) + i;
      const char *name = strings + ((Elf64_Sym *)ADDRESS(DT_SYMTAB))[ELF64_R_SYM(use->r_info)].st_name;
      int type = ELF64_R_TYPE(use->r_info);
      if (!strncmp(name, "w_", 2) && type != R_X86_64_DTPOFF64)
        printf("binds %s %s %s\n", file->dlpi_name, name, provider(type, (size_t *)(base + use->r_offset)));
    }
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    int global = argv[i][0] == '+';
    if (!dlopen(argv[i] + global, RTLD_NOW | (global ? RTLD_GLOBAL : 0))) {
      fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
  }
  dl_iterate_phdr(collect, NULL);
  for (int i = 0; i < count; i++) {
    printf("loaded %s\n", files[i].dlpi_name);
    describe(files + i);
  }
  return 0;
}
