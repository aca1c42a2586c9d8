# The loader's fixtures come from compilers run as a user would, without this build's flags.
triple = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
compilers = {
  'gcc': cc.get_id() == 'gcc' ? cc.cmd_array() : [find_program('gcc')],
  'clang': [find_program('clang'), '--target=' + triple],
}
to_object = ['-I', meson.project_source_root() / 'include', '-c', '-o', '@OUTPUT@',
             '-MD', '-MF', '@DEPFILE@']
is_x86 = host_machine.cpu_family() == 'x86_64'

# Each fixture's source and flags.
c_features = files('kernels/c_features.c')
cpp_features = [files('kernels/cpp_features.cpp'), '-std=c++2b', '-fno-rtti']
refused = files('kernels/refused.c')
recipes = {
  'runs_c_O0': [c_features, '-O0', '-g', '-fcommon'],
  'runs_c_O2': [c_features, '-O2', '-fPIC'],
  'runs_c_O3': [c_features, '-O3', '-fPIE', '-ffast-math', '-ffunction-sections', '-fdata-sections'],
  'runs_c_Os': [c_features, '-Os', '-fpic', '-fno-plt'],
  'runs_c_hardened': [c_features, '-O2', '-fPIC', '-fstack-protector-all', '-U_FORTIFY_SOURCE',
                      '-D_FORTIFY_SOURCE=2'],
  'runs_c_code_model': [c_features, '-O2', '-fPIC', is_x86 ? '-mcmodel=large' : '-mcmodel=tiny'],
  'runs_cpp_O0': cpp_features + ['-O0', '-g', '-fno-exceptions'],
  'runs_cpp_O2': cpp_features + ['-O2', '-fPIC'],
  'refused_lto': [refused, '-flto'],
}
foreach cause : ['thread_local', 'indirect_function', 'constructor', 'unknown_import', 'heap', 'fixed_address',
                 'unknown_relocation', 'over_aligned', 'too_large', 'writable_code', 'absent_nearby',
                 'executable_stack', 'future_abi', 'nothing']
  recipes += {'refused_' + cause: [refused, '-O1', '-fPIC', '-D' + cause.to_upper()]}
endforeach

objects = []
foreach compiler_name, compiler : compilers
  foreach name, recipe : recipes
    objects += custom_target(output: f'@name@_@compiler_name@.o',
      depfile: f'@name@_@compiler_name@.d', command: compiler + recipe + to_object)
  endforeach
endforeach

internal = [accy_internal, test_support]
test('cpu loader', executable('loader_test', 'loader_test.cpp', dependencies: internal), args: objects,
  suite: ['cpu', 'portable'], timeout: 120)
test('cpu quota', executable('quota_test', 'quota_test.cpp', dependencies: internal), suite: 'cpu')
test('cpu pool', executable('pool_test', 'pool_test.cpp', dependencies: internal), suite: ['cpu', 'threads'])
test('cpu device', executable('device_test', 'device_test.cpp', dependencies: internal), suite: 'cpu')

public = [accy_static, test_support]

roots = custom_target(input: ['kernels/roots.toml', kernel_object.process('kernels/roots.c')],
  output: 'roots.accy', command: pack_test_kernels)
test('cpu guest', executable('guest_test', 'guest_test.c', c_args: '-D_GNU_SOURCE', dependencies: public),
  args: roots, suite: 'cpu')

sharing = custom_target(output: 'sharing.accy', command: pack_test_kernels,
  input: ['kernels/sharing.toml', kernel_object.process('kernels/stateless.c', 'kernels/counter.c')])
test('cpu sharing', executable('sharing_test', 'sharing_test.c', c_args: '-D_GNU_SOURCE', dependencies: public),
  args: sharing, suite: ['cpu', 'threads'])

if is_x86
  levels = ['x86-64', 'x86-64-v3', 'x86-64-v4']
  level_objects = []
  foreach level : levels
    level_objects += custom_target(output: level + '.o', depfile: level + '.d',
      command: cc.cmd_array() + files('kernels/level.c') + ['-O2', '-march=' + level] + to_object)
  endforeach

  manifests = []
  foreach order : [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]
    number = manifests.length()
    manifests += configure_file(input: 'kernels/level.toml.in', output: f'level_@number@.toml', configuration: {
      'NUMBER': number, 'FIRST': levels[order[0]], 'SECOND': levels[order[1]], 'THIRD': levels[order[2]]})
  endforeach

  sanitized = (get_option('b_sanitize') != 'none').to_int()
  variants_test = executable('variants_test', 'variants_test.c', dependencies: public,
    c_args: ['-D_GNU_SOURCE', f'-DSANITIZED=@sanitized@'])
  test('cpu variants', variants_test, suite: 'cpu',
    args: custom_target(input: manifests, output: 'levels.accy', depends: level_objects,
      command: [accy_tool, 'pack', '@INPUT@', '-o', '@OUTPUT@']))
endif
