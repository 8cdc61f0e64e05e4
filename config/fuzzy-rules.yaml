# An example of fuzzy rules, for `-y FILE`. docs/url-keys.md explains them.
# Prefixes and patterns are matched against keys, which are in lower case and have sorted parameters.
rules:
  # Keep only the named parameters.
  #   https://news.example/api/comments?story=7&page=2&_=1700000000
  #   fuzzy:example,news)/api/comments?page=2&story=7
  - url_prefix: "example,news)/api/comments"
    fuzzy_lookup: [story, page]

  # Drop the whole query.
  #   https://static.news.example/site.css?build=81f3
  #   fuzzy:example,news,static)/site.css?
  - url_prefix: "example,news,static)/"
    fuzzy_lookup: "()"

  # Treat numbered mirrors as one host, and keep what the pattern captures.
  #   https://edge4.media.example/token-93ab/clip-1207.mp4
  #   fuzzy:example,media,?clip-1207.mp4
  - url_prefix: "example,media,"
    fuzzy_lookup:
      type: domain
      match: '/(clip-\d+\.mp4)'
