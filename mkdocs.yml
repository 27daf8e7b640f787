# The manual's settings, which Zensical reads.
site_name: crowdtally
site_description: Run a crowd's annotation campaign, and merge its noisy answers into a corpus.
use_directory_urls: false

nav:
  - Home: index.md
  - First hour: first-hour.md
  - Guides:
      - All guides: guides/index.md
      - Whole jobs:
          - guides/screen-in-browser.md
          - guides/screen-citations.md
          - guides/disease-corpus.md
          - guides/concepts-and-relations.md
      - Merge answers:
          - guides/check-files.md
          - guides/duplicates.md
          - guides/merge-labels.md
          - guides/label-report.md
          - guides/ticks.md
          - guides/ratings.md
          - guides/pairs.md
          - guides/merge-spans.md
          - guides/tagger.md
          - guides/tag-at-scale.md
          - guides/python.md
      - Check a result:
          - guides/agreement.md
          - guides/audit.md
          - guides/certify-recall.md
          - guides/score.md
      - Collect answers:
          - guides/campaign.md
          - guides/upload.md
          - guides/organise.md
          - guides/prisma.md
          - guides/spend-less.md
          - guides/recruit.md
          - guides/prolific.md
          - deploying.md
      - Use models:
          - guides/models-as-workers.md
          - guides/compare.md
          - guides/models-first.md
          - guides/suggestions.md
  - Reference:
      - glossary.md
      - commands.md
      - files.md
      - exports.md
      - results.md
      - campaigns.md
      - worker-pages.md
      - api.md
      - worker-api.md
  - How it works:
      - how-it-works/label-models.md
      - how-it-works/rating-model.md
      - how-it-works/pair-model.md
      - how-it-works/span-model.md
      - how-it-works/tagger.md
      - how-it-works/linking.md
      - how-it-works/audits.md
      - how-it-works/duplicates.md
      - how-it-works/protocol.md
      - how-it-works/adaptive.md
      - how-it-works/server.md
      - how-it-works/security.md
      - benchmarks.md
      - code.md

validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  variant: classic
  font: false # The reader's own fonts, so that nothing is loaded from another host.
  logo: images/logo.svg
  favicon: images/logo.svg
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
  features:
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.tabs.sticky
    - toc.follow

extra:
  generator: false

extra_css:
  - stylesheets/manual.css
extra_javascript:
  - path: scripts/tables.js
    type: module

markdown_extensions:
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            docstring_section_style: list
            heading_level: 3
            members: false # Each class in api.md lists its public members.
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
