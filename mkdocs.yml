# `mkdocs build` writes the manual to site/. Its contents are in docs/.nav.yml.
site_name: leanfit
strict: true
use_directory_urls: false  # so that it also opens from a folder
hooks: [tools/manual.py]
validation:
  absolute_links: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: readthedocs
  highlightjs: false  # which would be fetched from the web

extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - awesome-nav
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_", "^__call__$", "^__getitem__$"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
