# The manual as a site: pip install '.[docs]', then `mkdocs serve` or `mkdocs build`.
site_name: Shardsmith
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [docs/site/hooks.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]
extra_css: [docs/site/tables.css]

theme:
  name: material
  font: false  # It would come from another host.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # as on the repository's host

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Paths start at the repository's root: see the hooks.
nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - Making a data set:
          - docs/config.md
          - docs/inputs.md
          - docs/remote.md
          - docs/running.md
          - docs/report.md
          - docs/sharing.md
      - Cleaning:
          - docs/steps.md
          - docs/web.md
          - docs/curation.md
          - docs/repeats.md
          - docs/scoring.md
          - docs/selecting.md
          - docs/transform.md
          - docs/extending.md
      - Tokenizing:
          - docs/tokenizers.md
          - docs/training.md
      - Training:
          - docs/pretraining.md
          - docs/fine-tuning.md
          - docs/records.md
          - docs/trainers.md
          - docs/reading.md
      - Clusters and workflows:
          - docs/cluster.md
          - docs/s3.md
          - docs/reuse.md
  - Reference:
      - docs/reference/config.md
      - docs/reference/steps.md
      - docs/reference/api.md
      - docs/reference/rare-cases.md
      - docs/formats.md
      - docs/benchmarks.md
      - CHANGELOG.md
  - For contributors:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/encoders.md
