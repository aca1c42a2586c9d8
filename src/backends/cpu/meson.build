# These need only src/base, so that a tool can check objects without the rest of the library.
object_check_sources = files(
  'elf_object.cpp',
  'global_symbols.cpp',
  'imports.cpp',
  'linker.cpp',
  'object_check.cpp',
  'object_rules.cpp',
  'relocation.cpp',
)

library_sources += files('cpu_device.cpp', 'linked_code.cpp')

if has_os
  library_sources += object_check_sources
  library_sources += files('pacing.cpp', 'thread_pool.cpp', 'transfers.cpp', 'user_code.cpp')
  library_dependencies += dependency('threads')

  if host_machine.cpu_family() in ['x86_64', 'aarch64']
    library_sources += files('import_addresses.cpp', 'loader.cpp')
  endif
endif
