site_name: factormap
site_dir: build/manual
strict: true
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false
extra_css: [manual.css]
validation: {anchors: warn, omitted_files: warn}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            show_if_no_docstring: true
            separate_signature: true
            line_length: 96
            merge_init_into_class: true
            members_order: source
            filters:
              - "!^_"
              # The estimators are dataclasses, so their arguments would be listed twice.
              - "!^(n_components|index|scale|ddof|column_weights|subset|bins|variant)$"
              - "!^(groups|supplementary_groups|group_types|model|(n|min|max)_clusters|consolidate)$"
              - "!^(cross|base|method)$"
nav:
  - index.md
  - Methods:
      [survey.md, pca.md, ca.md, mixed.md, mfa.md, explanatory.md, clustering.md, interpretation.md]
  - In and out: [files.md, codebook.md, spark.md, figures.md, documents.md, report.md, saving.md, cli.md]
  - Reference: [untidy.md, formulas.md, names.md, api.md, performance.md, architecture.md]
