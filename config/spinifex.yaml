# Settings for: spinifex --config spinifex.yaml
# Each key is a long flag, and a flag on the command line overrides it. Paths are relative to this file.

bind: localhost
port: 8080
data-dir: data
# context-path: /cdx

# Memory and disk. docs/performance.md says how to size them.
# threads: 8
# cache-size: 4G
# max-open-files: 4000
# compression: zstd

# Answers
# scan-cap: 1000000
# omit-self-redirects: true
# cdx14: true
# fuzzy-rules: fuzzy-rules.yaml

# Limits
# max-load-size: 64G
# idle-timeout: 120
# stop-timeout: 240
