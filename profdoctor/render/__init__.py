"""A report, a comparison or the catalogue as text, JSON or Markdown."""
