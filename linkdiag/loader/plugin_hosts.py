"""Programs whose plugins are known by an entry point, and take their symbols from that program."""

from __future__ import annotations

import re

from linkdiag.formats.elf.file import ElfFile
from linkdiag.formats.identify import Binary
from linkdiag.formats.source import DamagedError

# For each host: how the name of an entry point starts, and that of a symbol which the host exports.
_HOSTS = {
    "Perl": ("boot_", "Perl_|PL_"),
    "Ruby": ("Init_", "rb_|ruby_"),
    "Lua": ("luaopen_", "luaL?_"),
    "PHP": ("get_module", "_?zend_|php_|_e(malloc|free)"),
    "Node.js": ("", "napi_|node_module_register"),
    "R": ("R_init_", "Rf?_"),
    "PostgreSQL": ("Pg_magic_func", ""),
    "nginx": ("ngx_modules", "ngx_"),
    "Apache httpd": ("", "ap_hook_"),
    "a debugger": ("td_ta_new", "ps_"),
}


def known_host(file: Binary | None) -> str | None:
    if not isinstance(file, ElfFile):
        return None
    try:
        table = file.dynamic.symbols
        wanted = "\n".join(table.requirements.get(None, ()))
        for host, (entry, uses) in _HOSTS.items():
            if re.search(f"^(?:{uses})", wanted, re.MULTILINE) and (
                not entry or any(symbol.name.startswith(entry) for symbol in table.containing([entry]))
            ):
                return host
    except DamagedError:
        pass
    return None
