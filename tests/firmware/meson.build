# A build with no OS has only these tests, which need no cmocka.
probe_inputs = ['accy.toml', 'loop.prog'] + (get_option('operations') ? ['library.prog'] : [])
probe_bundle = custom_target(input: probe_inputs, output: 'entries.accy',
  command: [accy_tool, 'pack', '@INPUT@', '-o', '@OUTPUT@'])
probe_embedded = custom_target(input: probe_bundle, output: ['entries.o', 'entries.h'], command: embed_kernels)
probe = executable('probe', 'probe.c', 'kernels.c', probe_embedded, dependencies: [accy_static, board],
  link_language: 'c', link_args: '-Wl,-Map=' + meson.current_build_dir() / 'probe.map')

test('firmware', find_program('python3', native: true), args: [files('test_firmware.py'), '-v'], suite: 'firmware',
  depends: [probe, firmware_examples['firmware'], firmware_examples['firmware-short']],
  env: {
    'ACCY': accy_tool.full_path(),
    'TRIPLE': embed_triple,
    'BUNDLE': probe_bundle.full_path(),
    'PROBE': probe.full_path(),
    'EXAMPLE': firmware_examples['firmware'].full_path(),
    'HAS_LIBRARY': get_option('operations').to_string(),
  })
