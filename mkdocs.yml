site_name: factormap
site_dir: build/manual
strict: true
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false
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
            filters: ["!^_"]
nav:
  - index.md
  - Methods: [survey.md, pca.md, ca.md, mixed.md, mfa.md, clustering.md, interpretation.md]
  - In and out: [files.md, spark.md, figures.md, report.md, cli.md]
  - Reference: [untidy.md, formulas.md, names.md, api.md, performance.md, architecture.md]
