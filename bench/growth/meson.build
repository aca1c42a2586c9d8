# It shares the overhead benchmark's problem, which includes that benchmark's embedded header.
executable('library_job', 'library_job.c', '../overhead/add.c', overhead_embedded[1],
  include_directories: include_directories('../overhead'), dependencies: accy_shared, link_language: 'c')
executable('contender_job', 'contender_job.c', include_directories: public_includes, dependencies: dependency('dl'))
