site_name: dualgap
site_description: Support vector machines with a proof of optimality
site_dir: target/manual
strict: true
# Links then work in a folder on disk too. Search needs a server.
use_directory_urls: false
hooks: [.ci/manual_site.py]
watch: [README.md, CHANGELOG.md]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  /reports/
  /data/

theme:
  name: material
  # The site loads nothing from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.integrate]
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: { pygments_lang_class: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3, slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [.ci/manual_site.py]
            inherited_members: true
            docstring_style: numpy
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]

nav:
  - Home: README.md
  - getting-started.md
  - install.md
  - Guides:
      - python.md
      - deploy.md
      - train.md
      - tune.md
      - landmarks.md
      - nu.md
      - judge.md
      - verify.md
      - compare.md
      - benchmark.md
      - adding-a-solver.md
      - slurm.md
      - kernel-tools.md
      - path.md
      - library.md
  - Theory:
      - A first lecture: lecture.md
      - problems.md
      - certificate.md
      - proofs.md
      - misprints.md
  - Reference:
      - commands.md
      - api.md
      - config.md
      - data.md
      - kernels.md
      - solvers.md
      - peers.md
      - formats.md
      - proof-files.md
      - protocol.md
      - glossary.md
  - The project:
      - performance.md
      - experiments.md
      - architecture.md
      - CHANGELOG.md
