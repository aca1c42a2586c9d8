# The corpus is compiled for the machine that builds it.
if meson.is_cross_build() or not has_os or not get_option('format10')
  subdir_done()
endif

fuzz_sources = files('backend_targets.cpp', 'edge_list_target.c', 'library_targets.cpp', 'reseal.cpp',
  '../../examples/c/pagerank/edge_list.c')
if not has_cuda
  fuzz_sources += files('../../src/backends/cuda/ptx_parameters.cpp')
endif
if not has_cuda and not is_variable('packer')
  fuzz_sources += files('../../src/backends/cuda/image_check.cpp')
endif
if not has_vulkan
  fuzz_sources += files('../../src/backends/vulkan/spirv_check.cpp')
endif

fuzz_dependencies = [accy_internal]
fuzz_includes = include_directories('..')

if is_variable('packer')
  fuzz_sources += files('importer_targets.cpp', 'plan_targets.cpp', 'text_targets.cpp', 'tuning_target.cpp',
    '../../src/tool/compile/printer.cpp', '../../src/tool/inspect/targets.cpp')
  fuzz_dependencies = [declare_dependency(link_with: packer, compile_args: '-DACCY_FUZZ_IMPORTERS'), accy_internal,
                       packer_dependencies]
endif

fuzz_fixtures = files('../tool/plan/fixtures/kernel.toml')
foreach name : ['kernels.ptx', 'saxpy.c', 'saxpy.comp', 'triton/saxpy.json', 'triton/saxpy.ptx', 'triton/saxpy.ttir']
  fuzz_fixtures += files('../tool/import/fixtures' / name)
endforeach

foreach name : ['cgroup/version1', 'cgroup/version2', 'edge_list/matrix', 'edge_list/table', 'manifest/pipeline',
                'manifest/variants', 'program/calls', 'program/indexing', 'signature/all', 'target_name/gpu',
                'target_name/processor', 'triple/apple', 'triple/firmware', 'triple/windows']
  fuzz_fixtures += files('seeds' / name)
endforeach

fuzz_corpus = custom_target('corpus', output: 'corpus', depend_files: fuzz_fixtures,
  command: [python, files('make_corpus.py'), accy_tool, '@OUTPUT@', get_variable('plans_bundle', []),
            nvcc.found() ? ['--nvcc', nvcc.full_path()] : []])

# scripts/fuzz makes such a build.
if '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
  executable('fuzzer', 'fuzzer.cpp', fuzz_sources, link_args: '-fsanitize=fuzzer',
    dependencies: fuzz_dependencies, include_directories: fuzz_includes)
  subdir_done()
endif

test('fuzz corpus', executable('replay_test', 'replay_test.cpp', fuzz_sources,
    dependencies: fuzz_dependencies + test_support, include_directories: fuzz_includes),
  args: fuzz_corpus, suite: 'fuzz', timeout: 120)
